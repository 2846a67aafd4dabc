package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers"
)

// This file checks how SQL uses the run's id and time.

// quotedOrRun matches what SQL does not read as code, or else a value of the run that begins a word.
var quotedOrRun = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|\$\w*\$.*?\$\w*\$|\w\$\{[^}]*\}|(\$\{run\.\w+\})`)

// refuseBareRun refuses a run.id or run.started_at that SQL would read as code.
func (l *loader) refuseBareRun(sql expr.Value, at hcl.Range) {
	for _, text := range l.sqlVariants(sql) {
		for _, match := range quotedOrRun.FindAllStringSubmatch(text, -1) {
			if bare := match[1]; bare != "" {
				l.fail(at, "Run value without quotes", "%s is text, and without quotes SQL would read it as code. Write '%[1]s'.", bare)
			}
		}
	}
}

// sqlVariants returns the text of SQL for each branch of its conditionals. Of
// what only a load knows, ${run.X} and ${table.X} stay, also behind a local; the rest is ${}.
func (l *loader) sqlVariants(sql expr.Value) (texts []string) {
	for _, variant := range sql.Variants() {
		for _, item := range variant.Items() {
			texts = append(texts, l.sqlVariants(item)...)
		}
		var text strings.Builder
		for _, piece := range variant.Pieces() {
			name, isLocal := strings.CutPrefix(strings.TrimSuffix(piece.Text, "}"), "${local.")
			switch {
			case piece.Known():
			case isLocal && strings.HasPrefix(l.env.Locals[name].Text, "${run."):
				piece.Text = l.env.Locals[name].Text
			case !strings.HasPrefix(piece.Text, "${run.") && !strings.HasPrefix(piece.Text, "${table."):
				piece.Text = "${}" // its own quotes are not SQL's
			}
			text.WriteString(piece.Text)
		}
		texts = append(texts, text.String())
	}
	return texts
}

// warnOfStaleStamps warns of a post_sql that deletes rows by a stamp, a column
// filled from the run or response. An unchanged row keeps its old stamp, and would go too.
func (s *sourceBlock) warnOfStaleStamps() {
	for _, t := range s.Tables {
		root := t
		for root.Parent != nil {
			root = root.Parent
		}
		for _, column := range t.Columns {
			isStamp := column.Value != nil && (column.Value.UsesRun || column.Value.UsesResponse) && !slices.Contains(t.Key, column.Name)
			if isStamp && root.Mode != providers.Replace && len(root.Key) > 0 {
				s.warnOfStaleStamp(t, column)
			}
		}
	}
}

func (s *sourceBlock) warnOfStaleStamp(t *Table, stamp *Column) {
	names := regexp.QuoteMeta(t.Label)
	if name, err := t.name(expr.Frame{}); err == nil && name.Table != "" {
		names += "|" + regexp.QuoteMeta(name.Table)
	}
	column := `\b` + regexp.QuoteMeta(stamp.Name) + `\b`
	const differs = `<>|!=|\bis\s+distinct\b|\bis\s+not\s+N?'|\bnot\s+(in|like)\b`
	isOld := column + `["\]]?(\s*,[^()]*\))?\s*(<|` + differs + `)|(>|!=)\s*[\w."\[\]]*?` + column + `|\bnot\s*\(?\s*` + column
	removesOld := regexp.MustCompile(`(?is)\b(delete|update)\b[^;]*(\b|_)(` + names + `)\b[^;]*\bwhere\b[^;]*(` + isOld + `)`)
	for _, hook := range s.PostSQL {
		if slices.ContainsFunc(hook.texts, removesOld.MatchString) {
			s.warn(hook.at, "Unchanged rows keep their old stamp", "A merge writes %s only to the rows of %s that are new or changed, and an append with a key only to new ones, "+
				`so this SQL also hits every row that the API sent unchanged. To drop the rows that the API no longer has, use mode = "replace".`, stamp.Name, t.Address())
		}
	}
}
