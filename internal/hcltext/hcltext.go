// Package hcltext writes texts and names into HCL, so that they are read back as they are.
package hcltext

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Quote writes a string in which nothing is a template.
func Quote(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// Escape is Quote without the quotes.
func Escape(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Template writes a string of texts and expressions, which alternate. The first piece is a text.
func Template(pieces ...string) string {
	var template strings.Builder
	for i, piece := range pieces {
		if i%2 == 1 {
			template.WriteString("${" + piece + "}")
			continue
		}
		text := Escape(piece)
		if rest, endsWithDollar := strings.CutSuffix(text, "$"); endsWithDollar && i < len(pieces)-1 {
			text = rest + `\u0024` // or it would escape the expression after it
		}
		template.WriteString(text)
	}
	return `"` + template.String() + `"`
}

// IsName reports whether text needs no quotes as a name.
func IsName(text string) bool { return hclsyntax.ValidIdentifier(text) }

// Key writes the name of an object's member.
func Key(name string) string {
	if IsName(name) && !slices.Contains([]string{"for", "null", "true", "false"}, name) {
		return name
	}
	return Quote(name)
}

// Reference writes root.name, or root["name"] where the name needs that.
func Reference(root, name string) string {
	if IsName(name) {
		return root + "." + name
	}
	return root + "[" + Quote(name) + "]"
}

var (
	markerEscapes   = strings.NewReplacer("${", "$${", "%{", "%%{")
	markerUnescapes = strings.NewReplacer("$${", "${", "%%{", "%{")
)

// EscapeMarkers is for text whose strings are quoted already, as those of JSON and of an
// address are. It keeps them from being templates. Fingerprints hold its result, so it must not change.
func EscapeMarkers(quoted string) string { return markerEscapes.Replace(quoted) }

// UnescapeMarkers undoes EscapeMarkers.
func UnescapeMarkers(escaped string) string { return markerUnescapes.Replace(escaped) }
