package discover

import (
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// A hint is a value that a response holds beside its records.
type hint struct {
	at    path
	text  string // at, spelled
	value schema.Raw
}

type envelope []hint

// readEnvelope gathers the scalars outside the list. The address in a link
// such as {"rel": "next", "href": ...} counts as a member named next.
func readEnvelope(document Node, list List) envelope {
	const mostHints = 500
	var hints envelope
	var walk func(n Node, at path)
	spell := func(at path) string {
		if list.format == format.XML {
			at = path{{name: list.root}}.then(at...)
		}
		return at.absolute(list.format)
	}
	walk = func(n Node, at path) {
		for child := range n.children() {
			here := at.then(step{name: child.name})
			if len(hints) == mostHints || len(here) > listDepth || slices.Equal(here.names(), list.path.names()) {
				continue
			}
			if link, ok := nextLink(child, spell(here), list.format); ok {
				hints = append(hints, link)
			} else if child.kind == object {
				walk(child, here)
			} else if child.kind == scalar {
				hints = append(hints, hint{here, spell(here), child.value})
			}
		}
	}
	if document.kind == object && len(list.path) > 0 {
		walk(document, nil)
	}
	return hints
}

func nextLink(n Node, at string, f format.Name) (hint, bool) {
	links := []Node{n}
	if n.kind == array {
		links = slices.Collect(n.children())
	}
	for _, link := range links {
		rel, _ := link.member("rel", "relation")
		href, ok := link.member("href", "url")
		if !ok || rel.value.Text != "next" || (n.kind == array) == (f == format.XML) {
			continue
		}
		text := at + "[?@." + rel.name + "=='next']." + href.name
		if f == format.XML {
			text = at + "[" + rel.name + "='next']/" + href.name
		}
		return hint{path{{name: "next"}, {name: "href"}}, text, href.value}, true
	}
	return hint{}, false
}

// find returns the first hint with one of the names, preferring the earlier names.
func (e envelope) find(names vocabulary) hint {
	for _, name := range names {
		for _, h := range e {
			if squash(h.at.last()) == name {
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
	names := h.at.names()
	return strings.Join(names[max(0, len(names)-2):], " ")
}

func (h hint) isFlag() bool { return h.value.Text == "true" || h.value.Text == "false" }

func (h hint) isLink() bool { return isLink(h.value.Text) }

func isLink(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.Contains(text, "?") ||
		strings.HasPrefix(text, "/") && !strings.HasSuffix(text, "=")
}
