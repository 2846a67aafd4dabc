package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
)

// readsClock reports whether x calls timestamp(), itself or through locals or template files.
func (l *loader) readsClock(x hclsyntax.Expression) bool {
	reads := false
	for _, call := range callsIn(x) {
		reads = reads || call.Name == "timestamp"
		if call.Name == "templatefile" { // only evaluating x says which files it reads
			_, _ = l.env.Compile(x, expr.Each{})(expr.Frame{ReadClock: &reads}) // its errors are reported by compile
		}
	}
	return reads || slices.ContainsFunc(x.Variables(), l.localReadsClock)
}

// localReadsClock goes by the innermost member of a local that the reference names.
func (l *loader) localReadsClock(reference hcl.Traversal) bool {
	reads, path := false, reference.RootName()
	for i := 1; i < len(reference); i++ {
		path += "." + stepName(reference, i)
		member, known := l.clockReaders[path]
		if !known {
			break
		}
		reads = member
	}
	return reads
}

// noteClock keeps the members of an object apart, so that a time in one does
// not make the others describe the run.
func (l *loader) noteClock(path string, x hclsyntax.Expression) {
	l.clockReaders[path] = l.readsClock(x)
	object, isObject := x.(*hclsyntax.ObjectConsExpr)
	if !isObject || !l.clockReaders[path] {
		return
	}
	for _, item := range object.Items {
		if key, err := l.env.Compile(item.KeyExpr, expr.Each{})(expr.Frame{}); err == nil && key.IsPlain() {
			l.noteClock(path+"."+key.Text, item.ValueExpr)
		}
	}
}
