package discover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// addKey adds the columns of the path's parameters, and those of the key that the document states, if the
// sample bears it out. It returns the other fields, and whether the table's key is whole.
func (e *endpoint) addKey(d *drafter, t *draftTable, fields []field) (rest []field, isWhole bool) {
	if e == nil {
		return fields, false
	}
	key := e.statedKey(fields)
	texts := 0 // that still have to fit in the key
	for _, f := range key {
		if d.column(f, columnNamer()).Type.IsText() {
			texts++
		}
	}
	for i := range e.links {
		e.addLink(t, i, fields, texts+len(e.links)-i+1)
	}
	for _, f := range key {
		d.addColumn(t, f, false)
		column := &t.Columns[len(t.Columns)-1]
		if column.Type.IsText() {
			values := each.Map(e.rows, func(r row) string { return valueAt(r.record, f.path) })
			t.narrow(column, values, f.shape.hasStatedLength(), texts)
			texts--
		}
		t.Key, t.keyBytes = append(t.Key, column.Name), t.keyBytes+bytesOf(column.Type)
		d.found[len(d.found)-1].Key, d.found[len(d.found)-1].Type = true, column.Type
	}
	isOnePerParent := len(e.links) > 0 && !slices.ContainsFunc(e.listing.says.list.path, tree.Step.Many) && d.notation.Enveloped
	rest = slices.DeleteFunc(fields, func(f field) bool { return slices.ContainsFunc(key, func(k field) bool { return k.shape == f.shape }) })
	return rest, len(key) > 0 || isOnePerParent
}

// addLink adds the column for one parameter of the path, which shares the key's room with so many others.
func (e *endpoint) addLink(t *draftTable, position int, fields []field, sharing int) {
	l, name := &e.links[position], apidoc.Parameters(e.Filled)[position]
	isOwn := func(f field) bool { return squash(strings.Join(f.path.Names(), " ")) == squash(name) }
	if l.field == nil {
		name = l.from.Name
	} else if slices.ContainsFunc(fields, isOwn) || vocabularyOf("id index key name number").names(name) {
		owner := words(e.parent.setting.name)
		name = singular(owner[len(owner)-1]) + " " + l.from.Name
	}
	if slices.ContainsFunc(fields, isOwn) { // which keeps its name
		name = "parent " + name
	}
	column := config.DraftColumn{Name: t.names.take(name), Type: l.from.Type, Value: [2]string{"each", l.from.Name}}
	if column.Type.IsText() {
		values := each.Map(e.parent.rows, func(r row) string { return valuesIn(r, e.links)[position] })
		t.narrow(&column, values, column.Type.Length != schema.Max && column.Type.Length < 255, sharing)
	}
	l.column = column.Name
	t.Columns, t.Key, t.keyBytes = append(t.Columns, column), append(t.Key, column.Name), t.keyBytes+bytesOf(column.Type)
}

// narrow fits a text column into its share of the key.
func (t *draftTable) narrow(column *config.DraftColumn, values []string, isStated bool, sharing int) {
	sample := &profile{}
	for _, value := range values {
		sample.longest = max(sample.longest, len(value))
		sample.hasUpper = sample.hasUpper || value != strings.ToLower(value)
		sample.hasLower = sample.hasLower || value != strings.ToUpper(value)
	}
	if !isStated || column.Type.Length == schema.Max {
		column.Type.Length = max(100, 2*sample.longest)
	}
	column.Type.Length = max(1, min(column.Type.Length, (keyBytes-spareKeyBytes-t.keyBytes)/2/sharing))
	if len(values) == 0 {
		column.Collation = schema.CaseSensitive
		return
	}
	comment := column.Comment
	collateKey(column, sample)
	column.Comment = comment
}

// statedKey returns the fields of the document's key, unless sampled records share one or lack it.
func (e *endpoint) statedKey(fields []field) []field {
	if !slices.ContainsFunc(e.listing.says.list.path, tree.Step.Many) {
		return nil
	}
	keys := [][]string{e.Key}
	if e.survey.doc.OData == 0 {
		parameter := e.survey.doc.KeyParameter(e.Endpoint)
		keys = [][]string{{"id"}, {parameter}}
		// A record that is asked for by its name may have another's id, as a git tag has its commit's.
		if parameter != "" && !idWords.ends(parameter) && e.record.Property("id").Kind == apidoc.Text {
			keys = slices.Insert(keys, 0, []string{"id", "name"})
		}
	}
	for _, names := range keys {
		var key []field
		for _, name := range names {
			i := slices.IndexFunc(fields, func(f field) bool { return len(f.path) == 1 && !f.whole && squash(f.path.Last()) == squash(name) })
			if i >= 0 && name != "" {
				key = append(key, fields[i])
			}
		}
		if len(key) == 0 || len(key) < len(names) || len(key)+len(e.links) > keyColumns {
			continue
		}
		if fault := e.faultOf(key); fault != "" {
			e.noteInDraft(fmt.Sprintf("By the document, %s is the key, but %s.", strings.Join(names, " + "), fault))
			continue
		}
		return key
	}
	return nil
}

// faultOf says why a key would not tell the sampled records apart.
func (e *endpoint) faultOf(key []field) string {
	for _, f := range key {
		if 2*f.shape.values.longest*(len(key)+len(e.links)+1) > keyBytes-spareKeyBytes {
			return "its values are too long for one"
		}
	}
	seen := map[string]bool{}
	for _, r := range e.rows {
		parts := slices.Clone(r.values)
		for _, f := range key {
			value, ok := memberOf(r.record, squash(f.path.Last()))
			if !ok || value.Value.IsNull() || value.Value.IsEmpty() && len(key) == 1 {
				return "a sampled record lacks it"
			}
			parts = append(parts, strings.TrimRight(value.Value.Text, " "))
		}
		whole := strings.Join(parts, "\x00")
		if seen[whole] {
			return "sampled records share one"
		}
		seen[whole] = true
	}
	return ""
}
