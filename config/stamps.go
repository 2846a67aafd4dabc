package config

import (
	"regexp"
	"slices"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers"
)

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
				`so this SQL also hits every row that the API sent unchanged. To drop the rows that the API no longer has, use on_missing = "delete" or "mark" in a merge, or mode = "replace".`, stamp.Name, t.Address())
		}
	}
}
