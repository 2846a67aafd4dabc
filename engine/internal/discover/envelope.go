package discover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// A hint is a value that a response holds beside its records.
type hint struct {
	at    tree.Path
	text  string // at, as it is written
	value schema.Raw
}

type envelope []hint

// readEnvelope gathers the scalars outside the list. The address in a link
// such as {"rel": "next", "href": ...} counts as a member named next.
func readEnvelope(l list) envelope {
	const mostHints = 500
	var hints envelope
	var walk func(n tree.Node, at tree.Path)
	walk = func(n tree.Node, at tree.Path) {
		for child := range n.Children() {
			here := at.To(child.Name)
			if len(hints) == mostHints || len(here) > listDepth || slices.Equal(here.Names(), l.path.Names()) {
				continue
			}
			if link, ok := nextLink(child, l.write(here), l.notation); ok {
				hints = append(hints, link)
			} else if child.Kind == tree.Object {
				walk(child, here)
			} else if child.Kind == tree.Scalar {
				hints = append(hints, hint{here, l.write(here), child.Value})
			}
		}
	}
	if l.document.Kind == tree.Object && len(l.path) > 0 {
		walk(l.document, nil)
	}
	return hints
}

func nextLink(n tree.Node, at string, notation *tree.Notation) (hint, bool) {
	links := []tree.Node{n}
	if n.Kind == tree.Array {
		links = slices.Collect(n.Children())
	}
	for _, link := range links {
		rel, _ := memberOf(link, "rel", "relation")
		href, ok := memberOf(link, "href", "url")
		if !ok || rel.Value.Text != "next" || (n.Kind == tree.Array) == notation.Elements {
			continue
		}
		text := fmt.Sprintf(notation.Pick, at, rel.Name, "next", href.Name)
		return hint{tree.Path{{Name: "next"}, {Name: "href"}}, text, href.Value}, true
	}
	return hint{}, false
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
	n, err := strconv.Atoi(h.value.Text)
	return h, n, err == nil
}

// name is the hint's last name and, where that is just "href" or "cursor", the one before.
func (h hint) name() string {
	names := h.at.Names()
	return strings.Join(names[max(0, len(names)-2):], " ")
}

func (h hint) isFlag() bool { return h.value.Text == "true" || h.value.Text == "false" }

func (h hint) isLink() bool { return isLink(h.value.Text) }

func isLink(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.Contains(text, "?") ||
		strings.HasPrefix(text, "/") && !strings.HasSuffix(text, "=")
}
