package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/config/internal/expr"
)

// choice is what a source, and the module blocks that lead to it, say about when it runs.
type choice struct {
	tags        []string // sorted
	tagsInDoubt bool
	disabled    bool
}

// with adds the tags and enabled of a source or module block. No block can take back what an outer one says.
func (c choice) with(b *block) choice {
	c.tags = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.tags, b.readTags()))))
	c.tagsInDoubt = c.tagsInDoubt || !b.Sure("tags")
	enabled := b.Flag("enabled")
	c.disabled = c.disabled || !enabled && b.Sure("enabled")
	return c
}

func (b *block) readTags() []string {
	tags := b.Texts("tags")
	b.refuseSensitive("tags", "shown in messages and kept in plans")
	if !b.Sure("tags") {
		return nil
	}
	separates := func(r rune) bool { return r == ',' || unicode.IsSpace(r) || !unicode.IsPrint(r) }
	for _, tag := range tags {
		if tag == "" || strings.ContainsFunc(tag, separates) {
			b.Invalid("tags", `A tag is one word, without spaces or commas, and %q is not. Write several as ["hourly", "finance"].`, tag)
			return nil
		}
	}
	return tags
}

func (s *sourceBlock) readChoice() {
	c := s.defaults().choice.with(s.block)
	s.Tags, s.Disabled, s.tagsInDoubt = c.tags, c.disabled, c.tagsInDoubt
}

func (s *sourceBlock) lacksForTags() []expr.Lack {
	if !s.tagsInDoubt {
		return nil
	}
	return slices.Concat(s.lacksIn("tags"), s.lacksInCalls())
}
