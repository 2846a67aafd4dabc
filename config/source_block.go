package config

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// sourceBlock is a source block and what it declares.
type sourceBlock struct {
	*block
	*Source
	auth     *authBlock
	spelling schema.Spelling // of all its columns

	eachNames []string // nil until a load, unless for_each is known
	each      expr.Each

	requestParts    []part
	requestsInDoubt bool
	openWindows     bool // no request says where a window ends
	tableUses       []tableUse
	tableBlocks     []*tableBlock
}

// readSource returns nil for a kind that does not exist.
func (l *loader) readSource(syntax *hclsyntax.Block) *sourceBlock {
	b := l.open(syntax)
	if b == nil {
		l.unreadable["source"] = true
		return nil
	}
	s := &sourceBlock{block: b, Source: &Source{Label: labelOf(syntax), Kind: syntax.Labels[0], inModule: l.module}}
	s.read()
	l.sources[s.Label] = s
	return s
}

func (s *sourceBlock) read() {
	s.context.source = s
	s.Database = s.database()
	s.Parallelism = s.Integer("parallelism")
	s.ContinueOnError = s.Text("on_error") == "continue"
	s.OnIncomplete = s.Text("on_incomplete")
	s.spelling = s.readSpelling("date_format", schema.Spelling{})
	_, err := schema.NewConverter(schema.Type{Kind: schema.DateTime2}, schema.Spelling{Format: s.spelling.Format})
	if !s.check("date_format", err) {
		s.spelling.Format = ""
	}
	s.readFormat()
	s.readControl()
	s.PreSQL, s.PostSQL = s.readHooks("pre_sql"), s.readHooks("post_sql")
	kind := language.Find(kinds.Sources, s.Kind)
	s.OnlyNew = kind.ListsFiles() && s.Flag("only_new")
	s.settings, s.Summary = kind.Decode(s)
	switch settings := s.settings.(type) { // Requests and Statement fill HTTP and Query themselves
	case *kinds.Files:
		s.Files = (*providers.Files)(settings)
	case *kinds.Blobs:
		s.Blobs = (*providers.Blobs)(settings)
	}
	s.readCursor()
}

type pattern = func(providers.Scope) (string, error)

// Pattern is, like Requests and Statement, a method of language.SourceDecoder.
func (s *sourceBlock) Pattern(name string) (_ pattern, shown string) {
	a := s.declared(name, language.Pattern, language.FilePattern)
	p := s.part(name)
	if !s.Has(name) || p.preview.IsNull() {
		return func(providers.Scope) (string, error) { return a.Default, nil }, a.Default
	}
	rehearse(p, render.Glob)
	if p.preview.Kind == schema.Text && p.preview.Text == "" {
		s.Invalid(name, "This cannot be empty.")
	}
	p.preview.Leaves(func(leaf expr.Value) { s.warnOfEscapes(name, leaf.Text) })
	s.requestParts = append(s.requestParts, p)
	s.requestsInDoubt = s.requestsInDoubt || !s.Sure(name)
	rendered := func(scope providers.Scope) (string, error) {
		return renderPart(p, expr.Frame{Scope: &scope}, render.Glob)
	}
	if a.Type == language.FilePattern {
		rendered = s.anchorPattern(rendered)
	}
	return rendered, p.summary()
}

// complete settles and checks what depends on the source's tables.
func (s *sourceBlock) complete() {
	for _, t := range s.tableBlocks {
		s.Tables = append(s.Tables, t.Table)
	}
	for _, t := range s.tableBlocks {
		if t.ownRejects != nil {
			s.Tables = append(s.Tables, t.ownRejects.Table)
		}
	}
	isAction := s.HTTP != nil && s.completeHTTP()
	s.completeFormat()
	s.checkIncremental()

	if len(s.Tables) == 0 && !isAction && !s.AllowNoTables && !s.unreadable["table"] && !s.strayTables {
		s.fail(s.syntax.DefRange(), "Source without a table", "No table reads this source. Add a table with source = %[1]s, or have decant discover %[1]s propose one.", s.Address())
	}
	if s.Control != nil {
		s.Control.concealSent(s.secrets)
		s.checkPlaceholders()
	}
	s.warnOfStaleStamps()
}
