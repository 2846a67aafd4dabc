package xmltree

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/decant/decant/providers/format/internal/window"
)

// byLibrary describes each tag of text with the text before it, and then how the text ends.
func byLibrary(text string) (events []string, err error) {
	decoder, chars := xml.NewDecoder(strings.NewReader(text)), ""
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case nil:
			return events, err
		case xml.CharData:
			chars += string(token)
		case xml.StartElement:
			event := fmt.Sprintf("%q <%v", strings.TrimSpace(chars), token.Name)
			for _, a := range token.Attr {
				if a.Name.Space != "xmlns" && a.Name != (xml.Name{Local: "xmlns"}) {
					event += fmt.Sprintf(" %v=%q", a.Name, a.Value)
				}
			}
			events, chars = append(events, event), ""
		case xml.EndElement:
			events, chars = append(events, fmt.Sprintf("%q </ at %d", strings.TrimSpace(chars), decoder.InputOffset())), ""
		}
	}
}

func byBuilder(in *window.Window) (events []string, err error) {
	textOf := func(n *Node) string {
		if n == nil || n.Name.Local != "" {
			return ""
		}
		return strings.TrimSpace(n.text)
	}
	for b := newBuilder(in); ; {
		element, started, err := b.next()
		switch {
		case element == nil:
			return events, err
		case started:
			event := fmt.Sprintf("%q <%v", textOf(element.prev), element.Name)
			for a := element.firstAttribute(); a != nil; a = a.nextAttribute {
				event += fmt.Sprintf(" %v=%q", a.Name, a.text)
			}
			events = append(events, event)
		default:
			events = append(events, fmt.Sprintf("%q </ at %d", textOf(element.last), b.offset()))
			b.keepFrom(b.offset())
		}
	}
}

// However a damaged document arrives, the standard library must find the same in it, and the same mistake on the same line.
func TestBuilderAgainstStandardLibrary(t *testing.T) {
	const sound = "<?pi x?><!DOCTYPE r [<!-- > -->]><r xmlns='urn:r' xmlns:p=\"urn:p\">\r\n <p:a k=\"1 &lt;\r\n2\" p:k='\"' xml:lang = 'de'>x &amp;\r\n\ry]]&gt;é</p:a>\n" +
		"<b xmlns:p='urn:q' xmlns=''><p:c/><é-1 />a<!-- c -->&#65;<![CDATA[<&]]></b >\n<p:d q:k=''/><e.f>\uFFFD</e.f></r>"
	damage := []string{"<", ">", "/", "&", ";", ":", "=", `"`, "'", " ", "\n", "\r", "a", "1", "-", "é", "\x01", "\xff", "\uFFFF", "]]>", "<a>", "</r>", ""}
	chance := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		text := sound[:len(sound)-max(0, chance.IntN(5*len(sound))-4*len(sound))]
		for range min(chance.IntN(3), len(text)-1) {
			at := chance.IntN(len(text))
			text = text[:at] + damage[chance.IntN(len(damage))] + text[at+chance.IntN(2):]
		}
		divide := []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.DataErrReader, iotest.OneByteReader, inSevens}[chance.IntN(4)]
		want, wantErr := byLibrary(text)
		got, err := byBuilder(window.New(divide(strings.NewReader(text)), nil))
		syntax, _ := errors.AsType[*xml.SyntaxError](wantErr)
		var agrees bool
		switch message := fmt.Sprint(err); {
		case strings.Contains(message, "root element") && len(got) <= len(want): // which the library lets pass
			agrees, want = true, want[:len(got)]
		case syntax == nil:
			agrees = err == nil || len(want) == 0 && errors.Is(err, io.ErrUnexpectedEOF)
		case strings.HasPrefix(syntax.Msg, "unexpected EOF"):
			agrees = errors.Is(err, io.ErrUnexpectedEOF)
		case strings.Contains(syntax.Msg, "character entity"):
			agrees = strings.HasPrefix(message, fmt.Sprintf("invalid XML at line %d: an &", syntax.Line))
		default:
			agrees = message == fmt.Sprintf("invalid XML at line %d: %s", syntax.Line, syntax.Msg)
		}
		if !agrees || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%q:\ngot  %v, %v\nwant %v, %v", text, got, err, want, wantErr)
		}
	}
}

type sevens struct{ io.Reader }

func inSevens(r io.Reader) io.Reader        { return sevens{r} }
func (s sevens) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 7)]) }
