package xmltree

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/decant/decant/providers/format/internal/limit"
)

// ErrInvalid is wrapped by errors of syntax.
var ErrInvalid = errors.New("invalid XML")

// builder grows a tree from tokens.
type builder struct {
	decoder  *xml.Decoder
	document *Node
	current  *Node
	records  pattern // finds none if their tags do not give them away
	levels   []level // of the document, and then of each open element
	text     []byte  // text and CDATA since the last tag
	lead     string  // the beginning of that, sharing the markup's memory where it can
	nodes    uint32
	guard    tokenGuard

	mostNodes int    // held at once; 0 is no limit
	released  uint32 // those of nodes that are no longer held
	peak      int
	turn      *limit.Turn

	listener listener
	// markup returns the input between two offsets, or "" if it is gone.
	markup func(start, end int64) string
}

type level struct {
	start  int64 // where its markup begins
	states states
}

func (b *builder) depth() int       { return len(b.levels) - 1 }
func (b *builder) innermost() level { return b.levels[b.depth()] }

func newBuilder(r io.Reader, markup func(start, end int64) string) *builder {
	b := &builder{document: &Node{kind: xpath.RootNode}, levels: []level{{states: 1}}, markup: markup}
	if short, isText := r.(*strings.Reader); !isText || short.Len() > longToken {
		b.guard = tokenGuard{r: r, builder: b}
		r = &b.guard
	}
	b.decoder = xml.NewDecoder(r)
	b.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	b.current = b.document
	return b
}

// next reads to the next start or end of an element. At the end of the
// document there is no element and no error.
func (b *builder) next() (element *Node, started bool, err error) {
	for {
		if err := b.checkHeld(); err != nil {
			return nil, false, err
		}
		offset := b.decoder.InputOffset()
		b.guard.begin(offset)
		token, err := b.decoder.Token()
		if err != nil {
			return nil, false, b.explain(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			element, err := b.start(token, offset)
			return element, true, err
		case xml.EndElement:
			return b.end(), false, nil
		case xml.CharData:
			b.listener.text(token)
			if b.current != b.document {
				b.gather(token, offset)
			} else if strings.TrimSpace(string(token)) != "" {
				return nil, false, b.invalid("text outside the root element")
			}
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

func (b *builder) gather(text xml.CharData, offset int64) {
	// A stream's markup holds on to more than itself, which only a long text is worth.
	if len(text) < longToken && b.document.partial != nil || len(b.text) > 0 || b.lead != "" {
		b.text = append(b.text, text...)
		return
	}
	b.lead = b.markup(offset, b.decoder.InputOffset())
	if b.lead != string(text) {
		b.lead = string(text)
	}
}

func (b *builder) start(tag xml.StartElement, offset int64) (*Node, error) {
	if b.depth() == limit.Depth {
		return nil, limit.ErrDepth
	}
	if b.current == b.document && b.document.hasElements {
		return nil, b.invalid("a second root element")
	}
	b.current.hasElements = true
	b.addText()
	element := &Node{kind: xpath.ElementNode, Name: tag.Name, order: b.nextOrder()}
	attributes, last := make([]Node, len(tag.Attr)), element
	for i, a := range tag.Attr {
		if a.Name.Space != "xmlns" && a.Name != (xml.Name{Local: "xmlns"}) {
			attributes[i] = Node{kind: xpath.AttributeNode, Name: a.Name, text: a.Value, parent: element, order: b.nextOrder()}
			last.nextAttribute, last = &attributes[i], &attributes[i]
		}
	}
	b.current.add(element)
	state := b.records.enter(b.innermost().states, element)
	b.current, b.levels = element, append(b.levels, level{offset, state})
	b.listener.start(element, b.depth(), b.records, state)
	return element, nil
}

func (b *builder) nextOrder() uint32 {
	b.nodes++
	return b.nodes
}

func (b *builder) end() *Node {
	b.addText()
	element := b.current
	element.text = b.markup(b.innermost().start, b.decoder.InputOffset())
	b.current, b.levels = element.parent, b.levels[:b.depth()]
	b.listener.end(element)
	return element
}

// addText leaves out the line breaks and indentation between elements.
func (b *builder) addText() {
	text := b.lead + string(b.text)
	b.lead, b.text = "", b.text[:0]
	if text == "" || b.current.hasElements && strings.Contains(text, "\n") && strings.TrimSpace(text) == "" {
		return
	}
	if b.current.hasElements && b.current.partial != nil && !b.current.partial.keepsAll {
		return // it would pile up between the records of a stream
	}
	b.current.add(&Node{kind: xpath.TextNode, text: text, order: b.nextOrder()})
}

func (b *builder) invalid(what string) error {
	line, _ := b.decoder.InputPos()
	return fmt.Errorf("%w at line %d: %s", ErrInvalid, line, what)
}

func (b *builder) explain(err error) error {
	var syntax *xml.SyntaxError
	switch isSyntax := errors.As(err, &syntax); {
	case err == io.EOF && b.document.hasElements: //nolint:errorlint // a reader's wrapped EOF is a failure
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
