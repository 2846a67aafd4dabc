package discover

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/engine/internal/unread"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/sending"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// An update surveys the rows of a source's tables as a load would find them.
type update struct {
	*discovery
	source   *config.Source
	selector *format.Selector
	known    *unread.Known
	scanner  *unread.Scanner
	surveys  []rowSurvey
}

// A rowSurvey is of a table's rows, or of the items that its columns take from a list in them.
type rowSurvey struct {
	unread.Rows
	*Reading
	items   tree.Path // from the row; empty for the row itself
	collect bool
}

// newColumns drafts, for each table of a declared source, only the columns that it lacks. A table's Label is its address.
func (d *discovery) newColumns(ctx context.Context) (*Result, error) {
	source, err := d.project.Source(d.opts.Source)
	if err != nil {
		return nil, err
	}
	if len(source.Tables) == 0 {
		return nil, fmt.Errorf("%s has no tables to add columns to; draft them with decant discover -out=FILE.hcl %s", source.Address(), address.Argument(source.Address()))
	}
	if err := sending.RefuseChanges(source, d.opts.AllowSend); err != nil {
		return nil, err
	}
	u := &update{discovery: d, source: source, known: unread.Of(source)}
	u.scanner, d.Format = u.known.NewScanner(maxMembers), source.Format.Format
	if u.selector, err = source.Format.NewSelector(source.Projections()); err != nil {
		return nil, err
	}
	for _, rows := range u.known.Rows {
		u.addSurveys(rows)
	}
	if err := u.read(ctx); err != nil {
		return nil, err
	}
	for _, rows := range u.known.Rows {
		u.draft(rows.Table)
	}
	u.report()
	return &d.Result, nil
}

func (u *update) addSurveys(rows unread.Rows) {
	first := len(u.surveys)
	u.surveys = append(u.surveys, rowSurvey{Rows: rows, Reading: NewReading(u.Format, 0)})
	for _, column := range rows.Table.Columns {
		if column.Path == nil {
			continue
		}
		p, absolute := u.Format.Notation().ReadPath(column.Path.String())
		for len(p) > 0 && p[len(p)-1].Selector == "" {
			p = p[:len(p)-1]
		}
		isNew := !slices.ContainsFunc(u.surveys[first:], func(s rowSurvey) bool { return slices.Equal(s.items, p) })
		if isNew && !absolute && p[0] != tree.Outward {
			u.surveys = append(u.surveys, rowSurvey{rows, NewReading(u.Format, 0), p, column.Collect})
		}
	}
}

// read shares the pages among the control rows. The next run's request comes first, as the newest records are the likeliest to differ.
func (u *update) read(ctx context.Context) error {
	reader, fetches, more, err := peek.Fetches(ctx, u.project, u.source, u.opts.Pages)
	if err != nil {
		return err
	}
	if u.opts.Resume != nil {
		fetches = slices.Insert(fetches, 0, peek.Observed(u.project, *u.opts.Resume, u.source.Address()))
	}
	u.Partial = more
	for _, fetch := range fetches {
		lastPage := u.Pages + max(1, u.opts.Pages/len(fetches))
		lastRecord := u.Records + max(1, peek.MostRecords/len(fetches))
		err := peek.Read(ctx, reader, fetch, func(document providers.Document) error {
			u.Pages++
			err := document.Use(func() error { return u.add(ctx, document, lastRecord) })
			if err == nil && u.Pages == lastPage {
				u.Partial, err = true, peek.ErrEnough
			}
			return err
		})
		if err != nil && (!u.source.ContinueOnError || ctx.Err() != nil) {
			return err
		} else if err != nil {
			u.Warnings = append(u.Warnings, err.Error())
		}
	}
	return nil
}

func (u *update) add(ctx context.Context, document providers.Document, lastRecord int) error {
	return document.Select(u.selector, func(*format.Row) error { return nil }, func(record format.Record) error {
		if record.Flaw() != nil {
			return nil //nolint:nilerr // a broken line shows no fields
		}
		u.scanner.Scan(record)
		parsed := u.Format.Notation().Parse(record.Text())
		for _, s := range u.surveys {
			if serves, _, _ := record.RowsPath(s.Projection); serves {
				s.add(parsed, s.Row[len(s.Rows.Records):].Then(s.items...))
			}
		}
		u.Records++
		if u.Records >= lastRecord {
			u.Partial = true
			return peek.ErrEnough
		}
		return ctx.Err()
	})
}

// add takes the values at a path below n. As in a load, a lone object counts as a list of one.
func (s rowSurvey) add(n tree.Node, path tree.Path) {
	switch {
	case len(path) == 0:
		s.root.add(n, s.notation.Untyped, 0)
	case path[0] == tree.EveryItem && n.Kind == tree.Object:
		s.add(n, path[1:])
	default:
		for child := range path[:1].In(n) {
			s.add(child, path[1:])
		}
	}
}

// draft adds the columns for the fields of table's rows that no table reads.
func (u *update) draft(table *config.Table) {
	var taken []string
	for _, column := range table.Columns {
		taken = append(taken, column.Name, column.RenamedFrom)
	}
	t := &draftTable{DraftTable: &config.DraftTable{Label: table.Address(), Mode: table.Mode}, names: columnNamer(taken...)}
	for _, s := range u.surveys {
		// Keys that are ids would never stop coming.
		if s.Table != table || s.root.seen == 0 || !s.notation.Tabular && s.root.isMap() {
			continue
		}
		s.partial, t.row = u.Partial, s.root
		d, from := &drafter{Reading: s.Reading, tables: []*config.DraftTable{{}}}, len(t.Columns)
		for i, f := range s.rowFields(s.root, header{}) {
			if len(f.path) == 0 {
				continue
			}
			f.path = s.items.Then(f.path...)
			isNew := !u.known.Has(s.Row.Then(f.path...), i+1) && !u.known.IsPadding(f.path.Last(), f.shape.filled > 0)
			isSecret := u.project.Secrets.ScrubKnown(s.notation.Relative(f.path)) != s.notation.Relative(f.path)
			if isNew && !isSecret && len(table.Columns)+len(t.Columns) < mostColumns {
				d.addColumn(t, f, false)
				u.fitToSource(&t.Columns[len(t.Columns)-1], s)
				d.found[len(d.found)-1].Type = t.Columns[len(t.Columns)-1].Type
			}
		}
		u.known.Add(s.Rows, t.Columns[from:])
		u.Fields = append(u.Fields, d.found...)
	}
	if len(t.Columns) == 0 {
		return
	}
	u.Draft.Tables = append(u.Draft.Tables, t.DraftTable)
	if !table.Managed {
		u.Warnings = append(u.Warnings, table.Address()+" has managed = false, so its new columns must be added to the database by hand")
	}
}

// fitToSource allows for what a column inherits, and for what its neighbours do with their list.
func (u *update) fitToSource(column *config.DraftColumn, s rowSurvey) {
	if s.collect {
		column.Type, column.Spelling, column.Collect = anyText, config.DraftColumn{}.Spelling, true
	}
	inherited := u.opts.Folder.Tables[s.Table.Address()].DecimalSeparator
	if _, isNumber := timeOrNumber(column.Type); isNumber && inherited == "," && column.Spelling.DecimalSeparator == "" && !column.Type.IsInteger() {
		column.Spelling.DecimalSeparator = "."
	}
}

func (u *update) report() {
	for i, field := range u.Fields {
		u.Fields[i].Example = u.project.Secrets.Scrub(field.Example)
	}
	var left []string
	for _, field := range u.scanner.Found {
		if !u.known.Has(field.Path, field.Position) && !slices.Contains(left, field.Text) {
			left = append(left, field.Text)
		}
	}
	if len(left) > 0 {
		u.Warnings = append(u.Warnings, fmt.Sprintf("no column was drafted for %s, as no table has such rows or the names are data; "+
			"add a column or a table by hand, or list them in ignore_fields", unread.List(left, u.project.Secrets.Scrub)))
	}
	if len(u.Fields) > 0 && project.IsIncremental(u.source) && !u.source.BackfillOnChange {
		u.Notes = append(u.Notes, u.source.Address()+" fetches only what is new, so stored rows get NULL in the new columns until decant apply -backfill.")
	}
	if modules := address.Modules(u.source.Address()); len(modules) > 0 && len(u.Fields) > 0 {
		u.Notes = append(u.Notes, "Every call of that module's folder gets the columns, not only "+modules[len(modules)-1]+".")
	}
}
