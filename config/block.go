package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

// block is a block being decoded. Its exported methods are those of language.Decoder.
type block struct {
	*loader
	syntax *hclsyntax.Block
	schema *language.Block // with the contents of its kind
	// context supplies each, cursor and job to the arguments whose Scope has them.
	context scope
	// documents compiles its paths. It is nil when their format is in doubt.
	documents *format.Options
	// foreign are other formats, of bodies around or beside the documents, into which its paths may lead.
	foreign []format.Name
	// unsure holds the names that are "in doubt": written, but of no use to further
	// rules, because they are mistyped, invalid, or waiting for a variable.
	unsure map[string]bool
	// evaluated holds each argument that has been read.
	evaluated map[string]argument
}

// open opens a top-level block.
func (l *loader) open(syntax *hclsyntax.Block) *block {
	return l.openAs(syntax, language.Find(kinds.Language, syntax.Type))
}

// openAs reports whatever in a block does not belong there. It returns nil for an unknown kind.
func (l *loader) openAs(syntax *hclsyntax.Block, allowed *language.Block) *block {
	if allowed.Kinds != nil {
		name := syntax.Labels[0]
		kind := language.Find(allowed.Kinds, name)
		if kind == nil {
			l.fail(syntax.LabelRanges[0], "Unknown kind of "+syntax.Type, "There is no %s %q.%s", syntax.Type, name, suggest.Hint(name, sortedNames(allowed.Kinds)))
			return nil
		}
		allowed = l.schemaOf(kind, allowed)
	}
	b := &block{loader: l, syntax: syntax, schema: allowed, unsure: map[string]bool{}, evaluated: map[string]argument{}}
	for name, attr := range syntax.Body.Attributes {
		if language.Find(allowed.Blocks, name) != nil {
			b.unsure[name] = true
			l.fail(attr.NameRange, "Block written as an argument", "%s is a block. Write it without the equals sign: %[1]s { ... }.", name)
		} else if allowed.Argument(name) == nil {
			b.unknown(name, attr.NameRange, "argument", allowed.ArgumentNames(), language.Names(allowed.Blocks))
		}
	}
	for _, nested := range syntax.Body.Blocks {
		if allowed.Argument(nested.Type) != nil {
			b.unsure[nested.Type] = true
			l.fail(nested.TypeRange, "Argument written as a block", "%s is an argument. Write it with an equals sign: %[1]s = ...", nested.Type)
		} else if language.Find(allowed.Blocks, nested.Type) == nil {
			b.unknown(nested.Type, nested.TypeRange, "block", language.Names(allowed.Blocks), allowed.ArgumentNames())
		}
	}
	return b
}

// schemaOf is what a kind of block takes, with what all kinds of that block do.
func (f *folder) schemaOf(kind, common *language.Block) *language.Block {
	key := [2]*language.Block{kind, common}
	if f.schemas[key] == nil {
		f.schemas[key] = kind.With(*common)
	}
	return f.schemas[key]
}

func sortedNames(blocks []*language.Block) []string {
	return slices.Sorted(slices.Values(language.Names(blocks)))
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
	if b.schema.Kinds != nil {
		title += ` "` + b.syntax.Labels[0] + `"`
	}
	return title + " block"
}

// all opens the nested blocks of a type.
func (b *block) all(name string) (found []*block) {
	allowed := language.Find(b.schema.Blocks, name)
	var first *hclsyntax.Block
	for _, syntax := range b.syntax.Body.Blocks {
		switch {
		case syntax.Type != name:
		case !b.checkLabels(syntax, allowed):
			b.unsure[name] = true
		case !b.enables(syntax, allowed):
		case first != nil && !allowed.Repeats:
			b.fail(syntax.DefRange(), "Duplicate block", "There can be only one %s block here, and one is at %s.", name, where(first.DefRange()))
		default:
			first = syntax
			if nested := b.openAs(syntax, allowed); nested != nil {
				nested.context, nested.documents, nested.foreign = b.context, b.documents, b.foreign
				found = append(found, nested)
			}
		}
	}
	return found
}

// enables reports whether a nested block counts. One whose enabled argument
// waits for a variable does not, and leaves its type in doubt.
func (b *block) enables(syntax *hclsyntax.Block, allowed *language.Block) bool {
	if allowed.Argument("enabled") == nil || syntax.Body.Attributes["enabled"] == nil {
		return true
	}
	nested := b.openAs(syntax, allowed)
	if nested == nil {
		return false
	}
	enabled := nested.Flag("enabled")
	if !nested.Sure("enabled") {
		b.unsure[syntax.Type] = true
		return false
	}
	return enabled
}

// nested opens a block that cannot repeat, or returns nil.
func (b *block) nested(name string) *block {
	if found := b.all(name); found != nil {
		return found[0]
	}
	return nil
}

func (b *block) Nested(name string) language.Decoder {
	if nested := b.nested(name); nested != nil {
		return nested
	}
	return nil
}

func (b *block) Secrets() *secret.Set { return b.secrets }

// attribute is nil for an argument that is left out. So it is for a reference
// that is written as null, since references are read by how they are written.
func (b *block) attribute(name string) *hclsyntax.Attribute {
	attr := b.syntax.Body.Attributes[name]
	if attr == nil {
		return nil
	}
	literal, isLiteral := attr.Expr.(*hclsyntax.LiteralValueExpr)
	if isLiteral && literal.Val.IsNull() {
		if declared := b.schema.Argument(name); declared != nil && declared.Type == language.Reference {
			return nil
		}
	}
	return attr
}

func (b *block) firstBlock(name string) *hclsyntax.Block {
	for _, nested := range b.syntax.Body.Blocks {
		if nested.Type == name {
			return nested
		}
	}
	return nil
}

// Has is false for an argument that was read as null.
func (b *block) Has(name string) bool {
	return b.unsure[name] || b.firstBlock(name) != nil || b.attribute(name) != nil && !b.evaluated[name].preview.IsNull()
}

func (b *block) Sure(names ...string) bool {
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

// Invalid reports an argument's value, and keeps further rules from it.
func (b *block) Invalid(name, detail string, args ...any) {
	b.unsure[name] = true
	b.fail(b.at(name), "Invalid "+name, detail, args...)
}

// check is Invalid for an error, which may be nil.
func (b *block) check(name string, err error) (ok bool) {
	if b.failOn(err, b.at(name), "Invalid "+name) {
		b.unsure[name] = true
	}
	return err == nil
}

func (b *block) Require(names ...string) {
	for _, name := range names {
		if !b.Has(name) {
			b.unsure[name] = true
			b.fail(b.at(name), "Missing "+name, "%s needs %s.", b.title(), name)
		}
	}
}

func (b *block) AtMostOne(names ...string) string {
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !b.Has(name) })
	if len(given) == 0 {
		return ""
	}
	if len(given) > 1 && b.Sure(given...) {
		b.fail(b.at(given[1]), "Conflicting arguments", "%s takes only one of %s.", b.title(), suggest.List(given, "and"))
	}
	return given[0]
}

func (b *block) ExactlyOne(names ...string) string {
	given := b.AtMostOne(names...)
	if given == "" {
		b.fail(b.syntax.DefRange(), "Missing argument", "%s needs %s.", b.title(), suggest.List(names, "or"))
	}
	return given
}

func (b *block) OnlyWith(applies bool, what string, names ...string) {
	for _, name := range names {
		if !applies && b.Has(name) && b.Sure(name) {
			b.Invalid(name, "This applies only %s.", what)
		}
	}
}
