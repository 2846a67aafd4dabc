package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// ReadWith has digests of the settings that decide which rows a source gives.
// Layout, names, paging, the time and secrets are no part of them. They are
// stored beside its checkpoints, and set only for a source that has those.
type ReadWith struct {
	Request string
	URL     string // the part of Request that a stored link replaces
	Records string // how documents are read
	Cursor  string // its path and type; empty without one

	Tables  map[*Table]string // which rows each takes
	Columns map[*Column]string
}

// The arguments and blocks that each digest covers.
var (
	urlSettings     = []string{"url", "query"}
	requestSettings = []string{"url", "query", "method", "headers", "body", "start", "poll", "capture", "json", "form", "xml", "text"}
	recordSettings  = append([]string{"format", "records", "unwrap", "encoding", "entries", "namespaces", "csv", "delimiter", "header", "skip_rows", "skip_footer", "quote"}, language.OwnNames...)
	tableSettings   = []string{"rows", "where", "absent", "delete_when", "path", "equals", "check", "condition"}
	columnSettings  = []string{"value", "default", "collect", "null_if"}
)

func (s *sourceBlock) noteReadWith() {
	if s.ValidateOnly || !s.hasCheckpoints() {
		return
	}
	spell := speller{s.loader, s.ownSecrets(), map[string]string{}, map[string]bool{}}
	s.ReadWith = &ReadWith{
		Request: spell.digest(s.spellRequest(spell)),
		URL:     spell.digest(spell.settings(s.syntax, s.schema, urlSettings)),
		Records: spell.digest(spell.settings(s.syntax, s.schema, recordSettings)),
		Tables:  map[*Table]string{},
		Columns: map[*Column]string{},
	}
	if s.Cursor != nil {
		s.ReadWith.Cursor = spell.digest(s.Cursor.Path.String(), s.Cursor.Type)
	}
	for _, t := range s.tableBlocks {
		s.ReadWith.Tables[t.Table] = spell.digest(s.spellTable(spell, t)...)
		for column, b := range t.columnBlocks {
			column.unsaid.digest = &columnDigest{s.digestColumn(spell, column, b)}
			s.ReadWith.Columns[column] = column.unsaid.digest.as(column.Type)
		}
	}
}

// ownSecrets are the credentials that s writes out. Those of other blocks
// must not sway its digests, since a run may be given them or not.
func (s *sourceBlock) ownSecrets() *secret.Set {
	l, apart := *s.loader, *s.shared
	apart.secrets, l.shared = new(secret.Set), &apart
	for _, p := range s.requestParts {
		if p.name == "url" {
			l.hideURL(p.preview)
		} else {
			l.hideNamed(p.preview)
		}
	}
	if s.auth == nil || s.auth.block == nil {
		return l.secrets
	}
	for name, a := range s.auth.block.evaluated {
		if a.preview.IsPlain() && !a.preview.Sensitive() && s.auth.block.isCredential(s.auth.block.declared(name)) {
			l.secrets.Add(strings.TrimSpace(a.preview.Text))
		}
	}
	return l.secrets
}

func (s *sourceBlock) hasCheckpoints() bool {
	return s.Cursor != nil || s.OnlyNew || s.ChangedColumn() != ""
}

func (s *sourceBlock) spellRequest(spell speller) string {
	text := spell.settings(s.syntax, s.schema, requestSettings)
	if s.Query != nil {
		return strings.Join(strings.Fields(spell.expression(s.attribute("query").Expr)), " ")
	}
	if s.Blobs != nil {
		text += withoutLogin(s.Blobs.ContainerURL)
	}
	for _, a := range s.schema.Arguments {
		if a.Locates {
			text += spell.settings(s.syntax, s.schema, []string{a.Name})
		}
	}
	// Under only_new, another pattern brings the files that it adds by itself.
	if s.Cursor != nil {
		text += spell.settings(s.syntax, s.schema, []string{"path", "pattern"})
	}
	return text
}

func (s *sourceBlock) spellTable(spell speller, t *tableBlock) []string {
	parts := []string{spell.settings(t.syntax, t.schema, tableSettings)}
	// Its conditions read fields by these.
	reading := spell.settings(s.syntax, s.schema, []string{"null_if", "decimal_separator"})
	if reading != "" && (strings.Contains(parts[0], spelledField) || t.DeleteWhen != nil) {
		parts = append(parts, reading)
	}
	return parts
}

// spelledField is how the speller begins a call of field().
const spelledField = "${field"

// digestColumn leaves the type open, as a column without one may get that of an adopted table.
func (s *sourceBlock) digestColumn(spell speller, c *Column, b *block) func(schema.Type) string {
	own, fromSource := columnSettings, []string{"null_if"}
	if c.Path != nil && c.Default == nil && !c.Nullable { // null_if can then refuse a value, and never alter it
		own, fromSource = []string{"collect"}, nil
	}
	parts := []string{spell.settings(b.syntax, b.schema, own)}
	readsFields := strings.Contains(parts[0], spelledField)
	if c.Path != nil {
		parts = append(parts, c.Path.String())
	}
	var inherited schema.Spelling
	if c.Path != nil || readsFields {
		parts, inherited = append(parts, spell.settings(s.syntax, s.schema, fromSource)), s.spelling
	}
	spelling := b.readSpelling("format", inherited)
	if readsFields && spelling.DecimalSeparator != "" { // whatever its type, it may compute with numbers
		parts = append(parts, spelling.DecimalSeparator)
	}
	digester := speller{own: spell.own} // it outlives the loader
	return func(t schema.Type) string {
		all := append([]string{spellType(t)}, parts...)
		switch isTime, isNumber := timeOrNumber(t); {
		case isTime:
			all = append(all, spelling.Format, spelling.Zone.String())
		case isNumber:
			all = append(all, spelling.DecimalSeparator)
		}
		return digester.digest(all...)
	}
}

// spellType leaves out the sizes, which refuse a value and never alter it.
func spellType(t schema.Type) string {
	switch {
	case t.IsText():
		return "text"
	case t.IsInteger():
		return "integer"
	}
	name, _, _ := strings.Cut(t.String(), "(")
	return fmt.Sprint(name, t.Scale)
}

// settings spells those of a block's arguments and nested blocks that names
// lists. One that has its default is left out, so a release can add more.
func (s speller) settings(syntax *hclsyntax.Block, allowed *language.Block, names []string) string {
	var spelled []string
	for name, attr := range syntax.Body.Attributes {
		if !slices.Contains(names, name) {
			continue
		}
		argument, text := allowed.Argument(name), s.expression(attr.Expr)
		if argument.Choices != nil {
			text = strings.ToLower(text)
		}
		isDefault := argument.Default != "" && strings.EqualFold(text, argument.Default)
		if !isDefault && text != spelledNull && text != "{}" {
			spelled = append(spelled, fmt.Sprintf("%s=%q", name, text))
		}
	}
	for _, nested := range syntax.Body.Blocks {
		if !slices.Contains(names, nested.Type) || s.onlyWarns(nested) {
			continue
		}
		if text := s.settings(nested, language.Find(allowed.Blocks, nested.Type), names); text != "" {
			spelled = append(spelled, fmt.Sprintf("%s{%s}", nested.Type, text))
		}
	}
	slices.Sort(spelled)
	return strings.Join(spelled, " ")
}

// onlyWarns reports whether a block is a check that lets every row through.
func (s speller) onlyWarns(b *hclsyntax.Block) bool {
	severity := b.Body.Attributes["severity"]
	return severity != nil && strings.EqualFold(s.expression(severity.Expr), "warning")
}

// readOnChange refuses a backfill that would store records twice.
func (s *sourceBlock) readOnChange() {
	s.BackfillOnChange = s.Text("on_change") == "backfill"
	s.OnlyWith(s.hasCheckpoints() || !s.Sure("cursor", "only_new", "control"),
		"with a cursor, only_new or changed. Without those, every run reads all records", "on_change")
	for _, t := range s.tableBlocks {
		if s.BackfillOnChange && s.Sure("on_change") && t.Parent == nil && t.Mode == providers.Append && len(t.Key) == 0 && t.Sure("key", "mode", "parent") {
			s.Invalid("on_change", `%s has no key, so a backfill would store its records twice. Give it a key, or use "warn".`, t.Address())
		}
	}
}
