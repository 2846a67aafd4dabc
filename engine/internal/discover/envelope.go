package discover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
)

// A hint is a value that a response holds beside its records.
type hint struct {
	at    tree.Path
	path  *format.Path // at, for a pagination block
	value string
}

type envelope []hint

// readEnvelope gathers the scalars outside the list.
func (f *firstPage) readEnvelope() envelope {
	if f.around == nil {
		return f.hintsBeside(f.list)
	}
	return append(f.hintsBeside(f.list), f.hintsBeside(*f.around)...)
}

func (f *firstPage) hintsBeside(l list) (hints envelope) {
	for at, n := range l.beside() {
		if link, ok := f.nextLink(l, n, at); ok {
			hints = append(hints, link)
		} else if n.Kind == tree.Scalar {
			hints = append(hints, hint{at, f.compileIn(l, l.write(at)), n.Value.Text})
		}
		if len(hints) == mostBeside {
			break
		}
	}
	return hints
}

// nextLink finds {"rel": "next", "href": ...} in a list, and takes its address for a member named next.
func (f *firstPage) nextLink(l list, n tree.Node, at tree.Path) (hint, bool) {
	var links []tree.Node
	if n.Kind == tree.Array {
		links = slices.Collect(n.Children())
	} else if l.notation.Elements { // any element may be one of a list
		links = []tree.Node{n}
	}
	for _, link := range links {
		rel, _ := memberOf(link, "rel", "relation")
		if href, ok := memberOf(link, "href", "url"); ok && rel.Value.Text == "next" {
			text := fmt.Sprintf(l.notation.Pick, l.write(at), rel.Name, "next", href.Name)
			return hint{tree.Path{{Name: "next"}, {Name: "href"}}, f.compileIn(l, text), href.Value.Text}, true
		}
	}
	return hint{}, false
}

// compile returns nil for a path that the format cannot read.
func (f *firstPage) compile(path string) *format.Path {
	compiled, _ := f.options.ParsePath(path)
	return compiled
}

// compileIn is compile for a path into l's document, which may be one of another format around the page.
func (f *firstPage) compileIn(l list, path string) *format.Path {
	if f.around == nil || l.notation != f.around.notation || f.options.Unwrap.Foreign() == f.options.Format {
		return f.compile(path)
	}
	compiled, _ := f.options.ParseForeignPath(f.options.Unwrap.Foreign(), path)
	return compiled
}

// find returns the first hint with one of the names, preferring the earlier names.
func (e envelope) find(names vocabulary) hint {
	for _, name := range names {
		for _, h := range e {
			if squash(h.at.Last()) == name {
				return h
			}
		}
	}
	return hint{}
}

func (e envelope) number(names vocabulary) (h hint, n int, ok bool) {
	h = e.find(names)
	n, err := strconv.Atoi(h.value)
	return h, n, err == nil
}

// name is the hint's last name and, where that is just "href" or "cursor", the one before.
func (h hint) name() string {
	names := h.at.Names()
	return strings.Join(names[max(0, len(names)-2):], " ")
}

func (h hint) isFlag() bool { return h.value == "true" || h.value == "false" }

func isLink(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.Contains(text, "?") ||
		strings.HasPrefix(text, "/") && !strings.HasSuffix(text, "=")
}
