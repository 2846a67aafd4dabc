package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// BadValue is a value that does not fit its column, or a row that breaks a Rule.
type BadValue struct {
	Table  *config.Table
	Column string // empty for a where or a check
	Rule   string // what failed or did not hold, as messages name it: where, check "x" or column "y"
	Record int    // from 1, within its document
	Origin string // the document's
	Value  string // without secrets, cut short
	Reason error

	table *table
	kind  schema.RawKind
}

func (b *BadValue) Error() string {
	return fmt.Sprintf("%s, %s, record %d of %s: %s", b.Table.Address(), cmp.Or(b.Rule, fmt.Sprintf("column %q", b.Column)), b.Record, b.Origin, b.problem())
}

func (b *BadValue) Unwrap() error { return b.Reason }

func (b *BadValue) problem() string {
	if b.Rule != "" {
		return b.Reason.Error()
	}
	switch b.kind {
	case schema.Missing:
		return fmt.Sprintf("the value is missing: %v", b.Reason)
	case schema.Null:
		return fmt.Sprintf("the value is null: %v", b.Reason)
	}
	return fmt.Sprintf("bad value %q: %v", b.Value, b.Reason)
}

func (e *Extractor) noteBad(t *table, c *column, raw schema.Raw, reason error) {
	if e.knowsEnough(t) {
		return
	}
	e.bad = append(e.bad, &BadValue{
		Table: t.Table, Column: c.Name, Origin: e.origin, Value: e.shown(raw.Text), Reason: c.suggestNullIf(raw, reason), table: t, kind: raw.Kind,
	})
}

// noteBroken is noteBad for an expression that failed, or a check that does not hold.
func (e *Extractor) noteBroken(t *table, column, rule string, reason error) {
	if !e.knowsEnough(t) {
		e.bad = append(e.bad, &BadValue{Table: t.Table, Column: column, Rule: rule, Origin: e.origin, Reason: errors.New(e.told(reason)), table: t})
	}
}

// knowsEnough is true after a table's first bad value in a record, unless Output.Bad has a use for more.
func (e *Extractor) knowsEnough(t *table) bool {
	return e.out.Bad == nil && slices.ContainsFunc(e.bad, func(b *BadValue) bool { return b.table == t })
}

// told is an expression's error, which may quote a field of any length.
func (e *Extractor) told(reason error) string {
	const longestTold = 1000
	return cut(e.program.secrets.Scrub(reason.Error()), longestTold)
}

func (e *Extractor) shown(value string) string {
	const longestShown = 100
	return cut(e.program.secrets.Scrub(value), longestShown)
}

// cut leaves at most limit UTF-16 units of text.
func cut(text string, limit int) string {
	units, end := 0, 0
	for i, r := range text {
		if units < limit {
			end = i
		}
		units += utf16.RuneLen(r)
		if units > limit {
			return text[:end] + "…"
		}
	}
	return strings.Clone(text)
}

// endRagged applies on_bad_row to a line of the wrong width, whose fields fit no table.
func (e *Extractor) endRagged(record format.Record) error {
	if errors.Is(record.Flaw(), format.ErrCutOff) && record.FooterAdvice() == "" {
		return record.Flaw() // no reject would tell of the lines that never came
	}
	for _, t := range e.program.projected {
		if serves, _, _ := record.RowsPath(t.projection); serves && t.parent == nil {
			e.seen[t.index].Records++
			e.noteBroken(t, "", "the line's width", record.Flaw())
		}
	}
	if err := e.setAside(record); err != nil {
		return err
	}
	return e.settle(record)
}

// setAside applies on_bad_row to a record with bad values. It is taken out of
// each family of tables that has one; other tables keep their rows.
func (e *Extractor) setAside(record format.Record) error {
	var rejected, families []*table
	for _, bad := range e.bad {
		t := bad.table
		bad.Record = record.Number
		if e.out.Bad != nil {
			if err := e.out.Bad(bad); err != nil {
				return err
			}
		} else if t.rejects == nil {
			if advice := record.FooterAdvice(); advice != "" && record.Flaw() == nil {
				bad.Reason = fmt.Errorf("%w. %s", bad.Reason, advice)
			}
			return bad
		}
		if !slices.Contains(families, t.family) {
			families = append(families, t.family)
			e.seen[t.family.index].Rejected++
			if err := e.noteUnloaded(t.family, record); err != nil {
				return err
			}
		}
		e.dropRecord(func(relative *table) bool { return relative.family == t.family })
		if t.rejects != nil && !slices.Contains(rejected, t.rejects) {
			rejected = append(rejected, t.rejects)
			if err := e.reject(t.rejects, bad, record); err != nil {
				return err
			}
		}
	}
	e.bad = e.bad[:0]
	return nil
}

func (e *Extractor) reject(to *table, bad *BadValue, record format.Record) error {
	texts := map[string]string{
		"run_id":      e.scope.Run.ID,
		"rejected_at": clock.Now().UTC().Format(time.RFC3339Nano),
		"table_name":  bad.Table.Label,
		"column_name": bad.Column,
		"reason":      e.program.secrets.Scrub(bad.problem()),
		"request":     bad.Origin,
		"record":      record.Text(),
	}
	if bad.Column == "" {
		texts["reason"] = bad.Rule + ": " + texts["reason"]
	}
	row := providers.Row{ID: e.nextID, Values: e.batches.newValues(len(to.columns))}
	e.nextID++
	for i := range to.columns {
		c := &to.columns[i]
		text := strings.ReplaceAll(texts[c.Name], "\x00", `\u0000`)
		if c.isText && c.Type.Length != schema.Max {
			text = cut(text, c.Type.Length)
		}
		raw := schema.Raw{Kind: schema.Text, Text: text}
		if c.Name == "column_name" && text == "" {
			raw.Kind = schema.Null
		}
		var err error
		row.Values[i], err = e.convert(c, raw)
		if err != nil {
			return fmt.Errorf("%s, column %q: %w", to.Address(), c.Name, err)
		}
	}
	batch := &e.batches.tables[to.index]
	batch.rows = append(batch.rows, row)
	return nil
}
