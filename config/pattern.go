package config

import (
	"fmt"
	"path/filepath"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Pattern is, like Requests and Statement, a method of language.SourceDecoder.
func (s *sourceBlock) Pattern(name string) (pattern func(providers.Scope) (string, error), shown string) {
	a := s.declared(name, language.Pattern, language.FilePattern)
	pattern, shown = s.readPattern(a)
	if a.Type == language.Pattern {
		s.remoteGlob = pattern
	}
	return pattern, shown
}

func (s *sourceBlock) readPattern(a *language.Argument) (_ func(providers.Scope) (string, error), shown string) {
	name := a.Name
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
	onDisk := a.Type == language.FilePattern
	start := s.startOf(p.preview)
	confined := onDisk && (s.fetched() || s.isInCopy(start)) // as a path from a fetched module's output is
	leaves := s.fetched() && start != s.dir || p.preview.WhollyKnown() && !filepath.IsLocal(p.preview.Text)
	if confined && s.Sure(name) && leaves {
		s.refuseOutside(name) // the load refuses what only it knows
	}
	anchored := onDisk && !s.fetched() && !isWorkingDirectory(start) // as anchor does for a path
	return func(scope providers.Scope) (string, error) {
		text, err := renderPart(p, expr.Frame{Scope: &scope}, render.Glob)
		if err == nil && confined && anchored && !filepath.IsLocal(text) {
			return "", fmt.Errorf("cannot read %s: %w", text, errOutside)
		}
		if err != nil || !anchored || isRooted(text) {
			return text, err
		}
		return filepath.Join(glob.Literal(start), text), nil
	}, p.summary()
}
