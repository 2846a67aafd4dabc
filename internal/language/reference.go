package language

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
)

// Topic is a block or kind that decant help and the manual describe.
type Topic struct {
	Name  string // such as "column" or "source http"
	Block *Block
	Of    *Block // of a kind, the block that it adds to
}

// Topics returns blocks, and all the kinds and blocks inside them, each name once.
func Topics(blocks []*Block) (topics []Topic) {
	var add func(Topic)
	add = func(t Topic) {
		// A body is first met in auth "login", and can do more in a source.
		topics = append(slices.DeleteFunc(topics, func(other Topic) bool { return other.Name == t.Name }), t)
		for _, kind := range t.Block.Kinds {
			add(Topic{t.Name + " " + kind.Name, kind, t.Block})
		}
		for _, nested := range t.Block.Blocks {
			add(Topic{Name: nested.Name, Block: nested})
		}
	}
	for _, b := range blocks {
		add(Topic{Name: b.Name, Block: b})
	}
	return topics
}

// TypeName says what the argument takes.
func (a Argument) TypeName() string {
	switch {
	case a.Choices != nil:
		return listEach(`"`, a.Choices, "or")
	case a.Type == Integer:
		return a.Range()
	}
	return cmp.Or(string(a.Type), "text")
}

// Range says which whole numbers the argument takes.
func (a Argument) Range() string {
	if a.Most == 0 {
		return fmt.Sprintf("whole number, %d or more", a.Least)
	}
	return fmt.Sprintf("whole number from %d to %d", a.Least, a.Most)
}

// WrittenDefault is the Default in HCL.
func (a Argument) WrittenDefault() string {
	if a.Default == "" || a.Type == Flag || a.Type == Integer {
		return a.Default
	}
	return strconv.Quote(a.Default)
}

// Meaning is the Doc, and what the expression may use.
func (a Argument) Meaning() string {
	if a.Scope == "" {
		return a.Doc
	}
	return a.Doc + " May use " + listEach("`", strings.Fields(a.Scope), "and") + "."
}

func listEach(quote string, names []string, conjunction string) string {
	quoted := each.Map(names, func(name string) string { return quote + name + quote })
	return suggest.List(quoted, conjunction)
}
