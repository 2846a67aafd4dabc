package extract

import "github.com/decant/decant/providers/schema"

// Most columns take their field as it comes. This file fills those in a short
// way, which leaves the whole row to fill if some value is bad or must be masked.

// plainColumns are those of one table. Each list but the first holds places among its columns.
type plainColumns struct {
	all    []plainColumn
	strict []int // those that refuse some value of their type
	texts  []int
	others []int // the columns that are not plain
}

// plainColumn is small, since the loop over these is where extraction spends most.
type plainColumn struct {
	converter    *schema.Converter
	field, place int
}

func findPlain(t *table) (plain plainColumns) {
	for _, place := range t.own {
		c := &t.columns[place]
		if c.field < 0 || c.fallback != nil || c.NullIf != nil || c.keepsAbsent {
			plain.others = append(plain.others, place)
			continue
		}
		plain.all = append(plain.all, plainColumn{c.Converter, c.field, place})
		if c.inKey || !c.Nullable {
			plain.strict = append(plain.strict, place)
		}
		if c.isText {
			plain.texts = append(plain.texts, place)
		}
	}
	return plain
}

// fillPlain reports whether it has filled all of t's plain columns.
func (e *Extractor) fillPlain(values []schema.Value, t *table, raws []schema.Raw) bool {
	texts, allFit := convertPlain(values, t.plain.all, raws)
	if !allFit {
		return false
	}
	for _, place := range t.plain.strict {
		if t.columns[place].admits(values[place], false) != nil {
			return false
		}
	}
	for i := 0; e.scrub != nil && i < len(t.plain.texts); i++ {
		if text := raws[t.columns[t.plain.texts[i]].field].Text; e.scrub(text) != text {
			return false
		}
	}
	e.batches.texts += texts
	e.notePlain(t, raws)
	return true
}

// convertPlain also returns how many bytes it read.
func convertPlain(values []schema.Value, columns []plainColumn, raws []schema.Raw) (texts int, allFit bool) {
	for i := range columns {
		c := &columns[i]
		raw := raws[c.field]
		texts += len(raw.Text)
		value, unfit := c.converter.Convert(raw)
		if unfit != nil {
			return 0, false
		}
		values[c.place] = value
	}
	return texts, true
}

// notePlain notes the plain columns that have a value. After a row in which all had one, only the record can be news.
func (e *Extractor) notePlain(t *table, raws []schema.Raw) {
	b := &e.batches.tables[t.index]
	areAllMatched := true
	for _, c := range t.plain.all {
		switch {
		case b.hasMatchedAll && e.recognised:
			return
		case raws[c.field].Kind == schema.Missing:
			areAllMatched = false
		default:
			e.noteMatch(&t.columns[c.place])
		}
	}
	b.hasMatchedAll = b.hasMatchedAll || areAllMatched
}
