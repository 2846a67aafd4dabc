package xmltree

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/window"
)

// ErrInvalid is wrapped by errors of syntax.
var ErrInvalid = errors.New("invalid XML")

// builder grows a tree from tokens.
type builder struct {
	scanner
	prefixes prefixes
	document *Node
	current  *Node
	records  pattern // finds none if their tags do not give them away
	levels   []level // of the document, and then of each open element
	lead     string  // the first text or CDATA since the last tag
	later    []byte  // the others
	nodes    uint32
	spare    spareNodes
	copies   bool // new nodes are not to hold on to the window

	mostNodes      int    // held at once; 0 is no limit
	released       uint32 // those of nodes that are no longer held
	peak           int
	attributesSeen int // of a long tag
	turn           *limit.Turn

	listener listener
}

type level struct {
	start    int64 // where its markup begins
	states   states
	name     xml.Name // as it is written
	declared int      // how many prefixes have been declared around it
}

func (b *builder) depth() int        { return len(b.levels) - 1 }
func (b *builder) innermost() *level { return &b.levels[b.depth()] }

func newBuilder(in *window.Window) *builder {
	b := &builder{document: &Node{kind: xpath.RootNode}, levels: []level{{states: 1}}}
	b.in, b.vet, b.current = in, b.vetToken, b.document
	return b
}

// next reads to the next start or end of an element. At the end of the
// document there is no element and no error.
func (b *builder) next() (element *Node, started bool, err error) {
	for {
		if err := b.checkHeld(); err != nil {
			return nil, false, err
		}
		offset := b.offset()
		switch kind, err := b.token(); {
		case err != nil:
			return nil, false, b.explain(err)
		case kind == startTag:
			element, err := b.start(offset)
			return element, true, err
		case kind == endTag:
			element, err := b.end()
			return element, false, err
		case kind != charData:
		case b.current != b.document:
			b.gather()
		case strings.TrimSpace(b.text) != "":
			return nil, false, b.invalid("text outside the root element")
		}
	}
}

func (b *builder) checkHeld() error {
	const manyNodes = 50_000
	held := int(b.nodes - b.released)
	b.peak = max(b.peak, held)
	if held > manyNodes {
		b.turn.Take()
	}
	if b.mostNodes > 0 && held > b.mostNodes {
		return limit.ErrNodes
	}
	return nil
}

// vetToken is shown a long token each time that it has grown by longToken.
func (b *builder) vetToken(soFar string) error {
	const copies = 3 // that the decoder makes
	limit.Grow(int64(len(soFar)-longToken), longToken)
	switch {
	case len(soFar) > limit.RecordBytes:
		return limit.ErrRecordBytes
	case b.mostNodes == 0:
	case b.document.partial == nil && int(b.nodes-b.released)+copies*len(soFar)/nodeBytes > b.mostNodes:
		return limit.ErrNodes // a document that is held whole has too little memory left
	case soFar[0] == '<' && soFar[1] != '!' && soFar[1] != '?':
		// The decoder holds each attribute too, so they count twice.
		if len(soFar) == longToken {
			b.attributesSeen = 0
		}
		b.attributesSeen += strings.Count(soFar[len(soFar)-longToken:], "=")
		if b.attributesSeen > b.mostNodes/2 {
			return limit.ErrNodes
		}
		b.turn.Take()
	}
	return nil
}

func (b *builder) gather() {
	b.listener.text(b.text)
	if b.lead == "" {
		b.lead = b.text
	} else {
		b.later = append(b.later, b.text...)
	}
	b.text = ""
}

func (b *builder) start(offset int64) (*Node, error) {
	if b.depth() == limit.Depth {
		return nil, limit.ErrDepth
	}
	if b.current == b.document && b.document.hasElements {
		return nil, b.invalid("a second root element")
	}
	b.current.hasElements = true
	b.addText()
	if b.copies {
		b.copyTag()
	}
	opened := level{start: offset, name: b.name, declared: len(b.prefixes.hidden)}
	b.prefixes.declare(b.attributes)
	element := b.newNode(xpath.ElementNode)
	element.Name = b.prefixes.resolve(b.name)
	b.addAttributes(element)
	b.current.add(element)
	opened.states = b.records.enter(b.innermost().states, element)
	b.current, b.levels = element, append(b.levels, opened)
	b.listener.start(element, b.depth(), b.records, opened.states)
	return element, nil
}

func (b *builder) copyTag() {
	copied := func(name xml.Name) xml.Name {
		return xml.Name{Space: strings.Clone(name.Space), Local: strings.Clone(name.Local)}
	}
	b.name = copied(b.name)
	for i, a := range b.attributes {
		b.attributes[i] = xml.Attr{Name: copied(a.Name), Value: strings.Clone(a.Value)}
	}
}

func (b *builder) addAttributes(element *Node) {
	last := element
	for _, a := range b.attributes {
		if a.Name.Space == "xmlns" || a.Name == (xml.Name{Local: "xmlns"}) {
			continue
		}
		added := b.newNode(xpath.AttributeNode)
		added.Name, added.text, added.parent = a.Name, a.Value, element
		if a.Name.Space != "" {
			added.Name = b.prefixes.resolve(a.Name)
		}
		last.nextAttribute, last = added, added
	}
}

func (b *builder) newNode(kind xpath.NodeType) *Node {
	n := b.spare.get()
	b.nodes++
	n.kind, n.order = kind, b.nodes
	return n
}

func (b *builder) end() (*Node, error) {
	element, opened := b.current, b.innermost()
	if opened.name != b.name {
		return nil, b.invalid(mismatch(opened.name, b.name))
	}
	b.addText()
	b.prefixes.keep(opened.declared)
	element.text = b.since(opened.start)
	b.current, b.levels = element.parent, b.levels[:b.depth()]
	b.listener.end(element)
	return element, nil
}

// addText leaves out the line breaks and indentation between elements.
func (b *builder) addText() {
	if b.lead == "" {
		return
	}
	text := b.lead + string(b.later)
	b.lead, b.later = "", b.later[:0]
	if b.current.hasElements && strings.Contains(text, "\n") && strings.TrimSpace(text) == "" {
		return
	}
	if b.current.hasElements && b.current.partial != nil && !b.current.partial.keepsAll {
		return // it would pile up between the records of a stream
	}
	if b.copies {
		text = strings.Clone(text)
	}
	added := b.newNode(xpath.TextNode)
	added.text = text
	b.current.add(added)
}

func (b *builder) invalid(what string) error {
	return fmt.Errorf("%w at line %d: %s", ErrInvalid, b.line(), what)
}

func (b *builder) explain(err error) error {
	var syntax *xml.SyntaxError
	switch isSyntax := errors.As(err, &syntax); {
	case err == io.EOF && b.document.hasElements && b.depth() == 0: //nolint:errorlint // a reader's wrapped EOF is a failure
		return nil
	case err == io.EOF, isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF"): //nolint:errorlint // a reader's wrapped EOF is a failure
		return fmt.Errorf("the XML is cut off: %w", io.ErrUnexpectedEOF)
	case isSyntax && strings.Contains(syntax.Msg, "character entity"):
		// The message would quote text that may be part of a secret.
		return b.invalid("an & that begins neither a character reference nor &amp; &lt; &gt; &quot; or &apos; (entities from a DTD are never expanded)")
	case isSyntax:
		return b.invalid(syntax.Msg)
	}
	return err
}
