// Package discover works out, from sample responses, how to declare a source
// and its tables. It sends and writes nothing itself.
package discover

import (
	"encoding/xml"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// maxDepth is how far into a document discovery looks.
const maxDepth = 64

type nodeKind uint8

const (
	scalar nodeKind = iota
	object
	array
)

// Node is a value in a document of any format. An XML element is an object
// when it holds elements or attributes, whose names begin with @.
type Node struct {
	name     string
	kind     nodeKind
	value    schema.Raw // of JSON objects and arrays, their text
	elements []Node
	size     int // in bytes
}

// Parse reads a record or a document, as far as it goes if it is cut short.
// CSV records come as JSON objects. An XML document is its root element.
func Parse(f format.Name, text string) Node {
	switch f {
	case format.XML:
		return parseXML(text)
	case format.CSV:
		return parseCSV(text)
	case format.Text:
		return Node{value: schema.Raw{Kind: schema.Text, Text: text}}
	}
	return fromJSON("", gjson.Parse(text))
}

// positionMark joins a CSV header that cannot find its field to the field's position.
const positionMark = "\x00"

func parseCSV(text string) Node {
	n := Node{kind: object, elements: slices.Collect(fromJSON("", gjson.Parse(text)).children())}
	uses := map[string]int{}
	for _, cell := range n.elements {
		uses[cell.name]++
	}
	for i, cell := range n.elements {
		switch position := strconv.Itoa(i + 1); {
		case cell.name == position:
			n.elements[i].name = positionMark + position
		case cell.name == "" || uses[cell.name] > 1:
			n.elements[i].name += positionMark + position
		}
	}
	return n
}

func fromJSON(name string, r gjson.Result) Node {
	n := Node{name: name, value: schema.Raw{Kind: schema.Nested, Text: r.Raw}, size: len(r.Raw)}
	switch {
	case r.IsObject():
		n.kind = object
	case r.IsArray():
		n.kind = array
	case r.IsBool():
		n.value.Kind = schema.Bool
	case r.Type == gjson.Number:
		n.value.Kind = schema.Number
	case r.Type == gjson.String:
		n.value = schema.Raw{Kind: schema.Text, Text: r.Str}
	default:
		n.value = schema.Raw{Kind: schema.Null}
	}
	return n
}

// children yields an object's members or an array's items.
func (n Node) children() iter.Seq[Node] {
	if n.value.Kind != schema.Nested {
		return slices.Values(n.elements)
	}
	return func(yield func(Node) bool) {
		gjson.Parse(n.value.Text).ForEach(func(key, value gjson.Result) bool { return yield(fromJSON(key.Str, value)) })
	}
}

// member returns the first member with one of the names, compared by their letters and digits.
func (n Node) member(names ...string) (Node, bool) {
	for child := range n.children() {
		if slices.Contains(names, squash(child.name)) {
			return child, true
		}
	}
	return Node{}, false
}

// IsObject reports whether n has members.
func (n Node) IsObject() bool { return n.kind == object }

// Identity tells records apart, by their id where they have one.
func (n Node) Identity() string {
	if id, ok := n.member("id"); ok && !id.value.IsEmpty() {
		return id.value.Text
	}
	var text strings.Builder
	text.WriteString(n.value.Text)
	for _, element := range n.elements {
		text.WriteString("/" + element.Identity())
	}
	return text.String()
}

func parseXML(text string) Node {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return Node{}
		}
		if start, ok := token.(xml.StartElement); ok {
			return readElement(decoder, start, 0)
		}
	}
}

func readElement(decoder *xml.Decoder, start xml.StartElement, depth int) Node {
	n, from := Node{name: start.Name.Local}, decoder.InputOffset()
	for _, a := range start.Attr {
		if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" && !strings.HasSuffix(a.Name.Space, "/XMLSchema-instance") {
			n.elements = append(n.elements, Node{name: "@" + a.Name.Local, value: schema.Raw{Kind: schema.Text, Text: a.Value}})
			n.size += len(a.Name.Local) + len(a.Value)
		}
	}
	var text strings.Builder
	for open := true; open; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if depth < maxDepth {
				n.elements = append(n.elements, readElement(decoder, token, depth+1))
			} else {
				err = decoder.Skip()
			}
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			open = false
		}
		open = open && err == nil
	}
	n.value = schema.Raw{Kind: schema.Text, Text: strings.TrimSpace(text.String())}
	n.size += int(decoder.InputOffset() - from)
	if len(n.elements) > 0 {
		n.kind = object
	}
	return n
}
