package format

import (
	"slices"
	"testing"

	"github.com/decant/decant/internal/tree"
)

func TestAWrittenPathIsValidAndReadsBack(t *testing.T) {
	awkward := []string{"a b", "a.b", "it's", `\`, `"`, "*", "@", "$", "1", "a\nb", "e\u0301", "[0]"}
	for f, paths := range map[Name][]tree.Path{
		JSON: {nil, {{Name: "a"}, tree.EveryItem, {Name: "b"}, tree.EveryMember}, {tree.AfterFirst, tree.Item(2)}},
		XML:  {nil, {{Name: "a"}, {Name: "b-c"}, {Name: "@id"}}},
		CSV:  {nil, {{Name: "Order No."}}},
		Text: {nil},
	} {
		if f == JSON || f == CSV {
			for _, name := range awkward {
				paths = append(paths, tree.Path{{Name: name}})
			}
		}
		for _, path := range paths {
			text := f.Notation().Relative(path)
			if _, err := (Options{Format: f}).ParsePath(text); err != nil {
				t.Errorf("%s: %q: %v", f, text, err)
			}
			if got, absolute := f.Notation().ReadPath(text); absolute || !slices.Equal(got, path) {
				t.Errorf("%s: %q reads back as %q, want %q", f, text, got, path)
			}
		}
	}
}
