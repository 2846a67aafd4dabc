package xmltree

import (
	"fmt"
	"testing"
)

func TestFoldedRecordsReadLikeOthers(t *testing.T) {
	const text = `<r xmlns="urn:r" xmlns:x="urn:x"><h>top</h>
<g xmlns:y="urn:y"><o id="1">a<x:n>1</x:n><y:n k="2">2</y:n><o id="2"><n>3</n></o></o><o id="3">leaf</o><o><y:n k="5">&#53;</y:n></o></g>
<g xmlns:x="urn:y"><o id="4"><x:n>4</x:n></o></g></r>`
	path := func(text string) *Path {
		p, err := ParsePath(text, map[string]string{"r": "urn:r", "x": "urn:x", "y": "urn:y"})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	find := func(from *Node, text string) []*Node {
		nodes, err := Select(from, path(text).Steps)
		if err != nil {
			t.Fatal(err)
		}
		return nodes
	}
	read := func(document *Node, records, field string) (values []string) {
		var unfolder Unfolder
		for _, record := range find(document, records) {
			from := unfolder.Unfold(record)
			if path(field).Absolute {
				from = document
			}
			for _, found := range find(from, field) {
				value, err := found.Value()
				values = append(values, fmt.Sprint(record.ParentID(), value, err))
			}
		}
		return values
	}
	for _, records := range []string{"/r/g/o", "//o", "/*"} {
		tree, _ := newTextBuilder(text).parse(false, Budget{})
		folder := newTextBuilder(text)
		folder.records, _ = path(records).pattern()
		parsed, err := folder.parse(true, Budget{})
		whole, folded := tree.Document, parsed.Document
		if err != nil || find(folded, records)[0].first != nil {
			t.Fatalf("%s: the first record is not folded: %v", records, err)
		}
		for _, field := range []string{
			".", ".//@k", ".//x:n", ".//y:n", ".//r:n", "*/*", ".//text()", "string(.)", "count(//n)", "//n/..", "//o//n", "//o[n = 4]/@id", "//n/following::n", "//n | .//n",
		} {
			if got, want := fmt.Sprint(read(folded, records, field)), read(whole, records, field); len(want) == 0 || got != fmt.Sprint(want) {
				t.Errorf("%s of %s: got %s, want %s", field, records, got, want)
			}
		}
	}
}

// Garbage from each record would have the collector walk a large tree without pause.
func TestUnfoldingLeavesNoGarbage(t *testing.T) {
	records, _ := ParsePath("/r/o", nil)
	b := newTextBuilder(`<r xmlns="urn:r"><o k="1"><a k="2">1</a><b>2</b></o></r>`)
	b.records, _ = records.pattern()
	parsed, err := b.parse(true, Budget{})
	if err != nil {
		t.Fatal(err)
	}
	var unfolder Unfolder
	allocations := testing.AllocsPerRun(10, func() {
		if text := unfolder.Unfold(parsed.Document.first.first).last.innerText(); text != "2" {
			t.Fatalf("got %q", text)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations for each record", allocations)
	}
}
