package xmltree

import (
	"cmp"
	"encoding/xml"
	"fmt"
)

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

// prefixes are the namespaces that the open elements declare.
type prefixes struct {
	bound  map[string]string
	hidden []binding // what each declaration replaced
}

type binding struct {
	prefix, space string
	isBound       bool
}

func (p *prefixes) declare(attributes []xml.Attr) {
	for _, a := range attributes {
		prefix := a.Name.Local
		if a.Name == (xml.Name{Local: "xmlns"}) {
			prefix = ""
		} else if a.Name.Space != "xmlns" {
			continue
		}
		if p.bound == nil {
			p.bound = map[string]string{}
		}
		space, isBound := p.bound[prefix]
		p.hidden = append(p.hidden, binding{prefix, space, isBound})
		p.bound[prefix] = a.Value
	}
}

// keep undoes all but the first n declarations.
func (p *prefixes) keep(n int) {
	for ; len(p.hidden) > n; p.hidden = p.hidden[:len(p.hidden)-1] {
		if last := p.hidden[len(p.hidden)-1]; last.isBound {
			p.bound[last.prefix] = last.space
		} else {
			delete(p.bound, last.prefix)
		}
	}
}

// resolve puts the namespace for the prefix of name. One that is not declared stands for itself.
func (p *prefixes) resolve(name xml.Name) xml.Name {
	if name.Space == "xml" {
		name.Space = xmlNamespace
	} else if space, isBound := p.bound[name.Space]; isBound {
		name.Space = space
	}
	return name
}

// mismatch words it as the standard library does.
func mismatch(start, end xml.Name) string {
	switch {
	case start.Local == "":
		return fmt.Sprintf("unexpected end element </%s>", end.Local)
	case start.Local != end.Local:
		return fmt.Sprintf("element <%s> closed by </%s>", start.Local, end.Local)
	}
	return fmt.Sprintf("element <%s> in space %s closed by </%s> in space %s", start.Local, start.Space, end.Local, cmp.Or(end.Space, `""`))
}
