package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/suggest"
)

// contents names what a block may hold, separated by spaces.
type contents struct{ arguments, blocks string }

func (c contents) and(more contents) contents {
	return contents{c.arguments + " " + more.arguments, c.blocks + " " + more.blocks}
}

// nestedLabels gives the labels of the nested blocks that have any.
var nestedLabels = map[string][]string{"column": {"NAME"}, "index": {"NAME"}, "pagination": {"KIND"}}

// block is a block being decoded.
type block struct {
	*loader
	syntax *hclsyntax.Block
	// unsure holds the names that are written, but of no use to further rules:
	// misspelled, invalid, or waiting for a variable.
	unsure map[string]bool
	// evaluated holds each argument that has been read.
	evaluated map[string]argument
}

// open reports whatever in a block does not belong there.
func (l *loader) open(syntax *hclsyntax.Block, allowed contents) *block {
	b := &block{l, syntax, map[string]bool{}, map[string]argument{}}
	arguments, blocks := strings.Fields(allowed.arguments), strings.Fields(allowed.blocks)
	for name, attr := range syntax.Body.Attributes {
		switch {
		case slices.Contains(arguments, name):
		case slices.Contains(blocks, name):
			b.unsure[name] = true
			l.fail(attr.NameRange, "Block written as an argument", "%s is a block. Write it without the equals sign: %s { ... }.", name, name)
		default:
			b.unknown(name, attr.NameRange, "argument", arguments, blocks)
		}
	}
	for _, nested := range syntax.Body.Blocks {
		switch name := nested.Type; {
		case slices.Contains(blocks, name):
		case slices.Contains(arguments, name):
			b.unsure[name] = true
			l.fail(nested.TypeRange, "Argument written as a block", "%s is an argument. Write it with an equals sign: %s = ...", name, name)
		default:
			b.unknown(name, nested.TypeRange, "block", blocks, arguments)
		}
	}
	return b
}

func (b *block) unknown(name string, at hcl.Range, sort string, ofThatSort, others []string) {
	choices := ofThatSort
	if meant := suggest.Nearest(name, slices.Concat(ofThatSort, others)); meant != "" {
		b.unsure[meant], choices = true, []string{meant}
	}
	b.fail(at, "Unknown "+sort, "%s has no %s named %q.%s", b.title(), sort, name, suggest.Hint(name, choices))
}

// title is the block's header without its name.
func (b *block) title() string {
	title := "This " + b.syntax.Type
	if len(b.syntax.Labels) == 2 || b.syntax.Type == "pagination" {
		title += ` "` + b.syntax.Labels[0] + `"`
	}
	return title + " block"
}

// openKind opens a block whose first label chooses its contents.
func (l *loader) openKind(syntax *hclsyntax.Block, common contents, kinds map[string]contents) *block {
	kind := syntax.Labels[0]
	own, ok := kinds[kind]
	if !ok {
		l.fail(syntax.LabelRanges[0], "Unknown kind of "+syntax.Type, "There is no %s %q.%s", syntax.Type, kind, suggest.Hint(kind, slices.Sorted(maps.Keys(kinds))))
		return nil
	}
	return l.open(syntax, own.and(common))
}

// all returns the nested blocks of a type.
func (b *block) all(name string) []*hclsyntax.Block {
	var found []*hclsyntax.Block
	for _, nested := range b.syntax.Body.Blocks {
		if nested.Type != name {
			continue
		}
		if b.checkLabels(nested, nestedLabels[name]) {
			found = append(found, nested)
		} else {
			b.unsure[name] = true
		}
	}
	return found
}

// only returns the nested block of a type that cannot repeat, or nil.
func (b *block) only(name string) *hclsyntax.Block {
	found := b.all(name)
	if len(found) == 0 {
		return nil
	}
	for _, extra := range found[1:] {
		b.fail(extra.DefRange(), "Duplicate block", "There can be only one %s block here, and one is at %s.", name, where(found[0].DefRange()))
	}
	return found[0]
}

// nested opens the block that only returns.
func (b *block) nested(name string, allowed contents) *block {
	if syntax := b.only(name); syntax != nil {
		return b.open(syntax, allowed)
	}
	return nil
}

func (b *block) attribute(name string) *hclsyntax.Attribute { return b.syntax.Body.Attributes[name] }

func (b *block) firstBlock(name string) *hclsyntax.Block {
	for _, nested := range b.syntax.Body.Blocks {
		if nested.Type == name {
			return nested
		}
	}
	return nil
}

// has reports whether an argument or block is given, or was meant to be. An
// argument that was read as null is not.
func (b *block) has(name string) bool {
	if b.unsure[name] {
		return true
	}
	return b.firstBlock(name) != nil || b.attribute(name) != nil && !b.evaluated[name].preview.IsNull()
}

// sure reports whether each of these was read, or left out, without doubt.
func (b *block) sure(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return b.unsure[name] })
}

// at is the place of an argument's value or a nested block, else of b's header.
func (b *block) at(name string) hcl.Range {
	if attr := b.attribute(name); attr != nil {
		return attr.Expr.Range()
	}
	if nested := b.firstBlock(name); nested != nil {
		return nested.DefRange()
	}
	return b.syntax.DefRange()
}

// invalid reports an argument's value, and keeps further rules from it.
func (b *block) invalid(name, detail string, args ...any) {
	b.unsure[name] = true
	b.fail(b.at(name), "Invalid "+name, detail, args...)
}

// check is invalid for an error, which may be nil.
func (b *block) check(name string, err error) (ok bool) {
	if b.failOn(err, b.at(name), "Invalid "+name) {
		b.unsure[name] = true
	}
	return err == nil
}

// require, like the rules below, is called after the arguments are read.
func (b *block) require(names ...string) {
	for _, name := range names {
		if !b.has(name) {
			b.unsure[name] = true
			b.fail(b.at(name), "Missing "+name, "%s needs %s.", b.title(), name)
		}
	}
}

// atMostOne returns the first of names that is given.
func (b *block) atMostOne(names ...string) string {
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !b.has(name) })
	if len(given) == 0 {
		return ""
	}
	if len(given) > 1 && b.sure(given...) {
		b.fail(b.at(given[1]), "Conflicting arguments", "%s takes only one of %s.", b.title(), suggest.List(given, "and"))
	}
	return given[0]
}

func (b *block) exactlyOne(names ...string) string {
	given := b.atMostOne(names...)
	if given == "" {
		b.fail(b.syntax.DefRange(), "Missing argument", "%s needs %s.", b.title(), suggest.List(names, "or"))
	}
	return given
}

// onlyWith refuses each of names that is given, unless it applies.
func (b *block) onlyWith(applies bool, what string, names ...string) {
	for _, name := range names {
		if !applies && b.has(name) && b.sure(name) {
			b.invalid(name, "This applies only %s.", what)
		}
	}
}
