package cli

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/internal/drafting"
)

func TestAddedColumnsAreSavedAsTheirFileIs(t *testing.T) {
	const before, after = "table \"é\" {\n    column \"a\" {}\n", "}"
	added := []addition{{drafting.TableBlock{Line: 2, Indent: "    "}, "column \"ü\" {\n  path = \"b\"\n}\n"}}
	const inserted = "    column \"ü\" {\n        path = \"b\"\n    }\n"
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, lineBreak := range []string{"\n", "\r\n"} {
			save := func(text string) []byte {
				file, _ := saved.NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", lineBreak)))
				return file
			}
			if got, err := withAdditions(save(before+after), added); err != nil || !bytes.Equal(got, save(before+inserted+after)) {
				t.Errorf("%v with %q: got %q, %v", saved, lineBreak, got, err)
			}
		}
	}
}
