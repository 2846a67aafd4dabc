package extract

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/decant/decant/internal/serialdate"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

var (
	errNullKey       = errors.New("a key cannot be NULL; check the column's path, or give it a default")
	errNull          = errors.New("the column is not nullable; check its path, give it a default, or allow NULL")
	errTrailingSpace = errors.New("a key cannot end in a space, because SQL Server takes it for the same key without the space; choose another key")
	errSecretKey     = errors.New("it holds a credential, which is never stored, and masking it could make different rows one; identify the rows by another column")
	errAmbiguous     = errors.New("its path matches several values; narrow the path, set collect = true, or give them a child table (in XML, [*] after the step makes a row of each)")
)

// constant is an expression's value, kept for as long as it cannot change.
type constant struct {
	known, perDocument, perRow bool
	readAbsent                 bool // of a field
	failure                    error
	raw                        schema.Raw
	value                      schema.Value
	unfit                      error
}

func (e *Extractor) addRow(t *table, found *format.Row) error {
	if err := e.makeRoom(); err != nil {
		return err
	}
	to := &e.batches.tables[t.index]
	row := providers.Row{ID: e.nextID}
	var parent *providers.Row
	if t.parent != nil {
		from := &e.batches.tables[t.parent.index]
		to.childless = from.childless
		if to.childless {
			return nil
		}
		parent = &from.latest
		row.Parent = parent.ID
	}
	e.nextID++
	row.Delete = t.deleteWhen >= 0 && e.deletes(t.DeleteWhen, found.Values[t.deleteWhen])
	e.recognised = e.recognised || row.Delete
	e.noteRow(t, row.Delete)
	if t.usesRow {
		e.scope.Row = providers.RowPosition{Index: found.Index, Key: found.Key, OuterKey: found.OuterKey}
		e.readFields(t, found)
	}
	verdict := kept
	if t.Where != nil && !row.Delete {
		verdict = e.sift(t, found)
	}
	row.Delete, row.UpdateOnly = row.Delete || verdict == leftOut, verdict == undecided
	to.childless = row.Delete
	// A merge deletes a stored key that no longer passes. Its children need no such row.
	if verdict == leftOut && (t.Mode != providers.Merge || t.parent != nil) {
		return nil
	}
	row.Values = e.batches.newValues(len(t.columns))
	for i, source := range t.parentKey {
		row.Values[i] = parent.Values[source]
	}
	earlierBad := len(e.bad)
	if err := e.fillColumns(row.Values, t, found, row.Delete); err != nil {
		return err
	}
	if t.KeepAbsent {
		row.Absent = e.takeAbsent(t, found)
	}
	if verdict != kept && t.lacksKey(row) { // a record of another sort, which cannot have been stored
		e.bad, to.childless = e.bad[:earlierBad], true
		return nil
	}
	if verdict == leftOut && t.hasPicked(to, row) {
		return nil
	}
	if len(t.checks) > 0 && !row.Delete {
		e.testChecks(t)
	}
	to.rows, to.latest = append(to.rows, row), row
	return nil
}

// deletes tests delete_when. Without equals, a flag that is off is no deletion,
// whether it comes as false or 0 or, from CSV and XML, as such a text or as no.
func (e *Extractor) deletes(when *format.Condition, flag schema.Raw) bool {
	if len(when.Equals) == 0 && isOff(e.program.nullIf.Apply(flag).Text) {
		return false
	}
	return when.Holds(flag)
}

var zero = regexp.MustCompile(`^[+-]?0+([.,]0+)?([eE][+-]?\d+)?$`)

func isOff(flag string) bool {
	flag = strings.ToLower(strings.TrimSpace(flag))
	return slices.Contains([]string{"", "false", "f", "no", "n"}, flag) || zero.MatchString(flag)
}

// fillColumns fills those after the parent's key.
func (e *Extractor) fillColumns(values []schema.Value, t *table, found *format.Row, deleting bool) error {
	left := t.own
	if !deleting && len(found.Ambiguous) == 0 && !e.from1904 && e.fillPlain(values, t, found.Values) {
		left = t.plain.others
	}
	for _, i := range left {
		if deleting && !t.columns[i].identifiesDelete {
			values[i] = schema.Value{}
		} else if err := e.fill(&values[i], t, i, found, deleting); err != nil {
			return err
		}
	}
	return nil
}

// fill gives a column its value. One that does not fit is noted for the end of the record.
func (e *Extractor) fill(value *schema.Value, t *table, place int, found *format.Row, deleting bool) error {
	c := &t.columns[place]
	var raw schema.Raw
	var result *constant
	var absent bool
	switch {
	case c.field >= 0:
		raw = c.NullIf.Apply(found.Values[c.field])
		absent = raw.Kind == schema.Missing
		if !absent {
			e.noteMatch(c)
		}
		e.batches.texts += len(raw.Text)
	case c.value != nil:
		result = e.evaluate(c, c.value)
		raw, absent = result.raw, result.readAbsent
	}
	// With absent = "keep", a null that the record states clears the column if it can.
	takesDefault := c.fallback != nil && raw.IsEmpty() && (!c.keepsAbsent || absent || !c.Nullable)
	if takesDefault && (result == nil || result.failure == nil) {
		result = e.evaluate(c, c.fallback)
	}
	absent = absent && c.keepsAbsent
	if absent {
		e.noteAbsent(t, place)
	}

	var unfit error
	switch {
	case result != nil && result.failure != nil:
		if !result.perRow {
			return fmt.Errorf("%s, column %q: %w", t.Address(), c.Name, result.failure)
		}
		*value = schema.Value{}
		e.noteBroken(t, c.Name, "column "+c.Title(), result.failure)
		return nil
	case result != nil:
		raw, *value, unfit = result.raw, result.value, result.unfit
	case len(found.Ambiguous) > 0 && slices.Contains(found.Ambiguous, c.field):
		unfit = errAmbiguous
	default:
		*value, unfit = e.convert(c, e.in1900(c, raw))
	}
	if unfit == nil {
		unfit = c.admits(*value, deleting || absent)
	}
	if unfit != nil {
		*value = schema.Value{}
		e.noteBad(t, c, raw, unfit)
	}
	return nil
}

// admits checks what a column asks of a value beyond its type.
func (c *column) admits(value schema.Value, mayLack bool) error {
	switch {
	case !value.Valid && c.inKey:
		return errNullKey
	case !value.Valid && !c.Nullable && !mayLack:
		return errNull
	case c.inKey && c.isText && strings.HasSuffix(value.Text, " "):
		return errTrailingSpace
	}
	return nil
}

// in1900 gives a workbook's count of days in the date system that format = "excel" reads.
func (e *Extractor) in1900(c *column, raw schema.Raw) schema.Raw {
	if e.from1904 && c.Converter.CountsDays() {
		raw.Text = serialdate.From1904(raw.Text)
	}
	return raw
}

func (e *Extractor) convert(c *column, raw schema.Raw) (schema.Value, error) {
	if c.isText && e.scrub != nil {
		if masked := e.scrub(raw.Text); masked != raw.Text {
			if c.identifies {
				return schema.Value{}, errSecretKey
			}
			raw.Text = masked
			e.Masked++
		}
	}
	return c.Converter.Convert(raw)
}

func (e *Extractor) evaluate(c *column, x *expression) *constant {
	result := &e.statics[x.number]
	if result.known {
		return result
	}
	result.perRow, result.perDocument = x.UsesRow, x.UsesResponse
	if x.UsesRow {
		e.batches.fields.ReadAbsent = false
		result.raw, result.failure = x.EvalRow(&e.scope, &e.batches.fields)
		result.readAbsent = e.batches.fields.ReadAbsent
		e.batches.texts += len(result.raw.Text)
	} else {
		result.raw, result.failure = x.Eval(&e.scope)
		result.known = result.failure == nil
	}
	raw := result.raw
	if x.UsesFields {
		raw = e.in1900(c, raw)
	}
	result.value, result.unfit = e.convert(c, raw)
	return result
}
