package format

import (
	"fmt"
	"slices"

	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
)

// Projection is where one table's rows and their values are found.
type Projection struct {
	Parent int   // the index of an earlier Projection, or -1
	Rows   *Path // nil: the record, or the parent's row
	Fields []Field
	Keyed  bool // Row.Key is read, so an object in place of a list is keyed by id
	// Partial is for records that may leave fields out. A field is then null, and not missing,
	// where a null or an array stands on its path, and each Row says what it Lacks.
	Partial bool
}

// Field is one value of a row. Unless Collect or First is set, a wildcard in
// its path makes a row of each element.
type Field struct {
	Path    *Path
	Collect bool // all matches, as a JSON array
	First   bool // the first match
}

// Selector is compiled projections. It is safe for concurrent use.
type Selector struct {
	options Options
	passes  []*pass
	tables  []projected
}

type projected struct {
	pass     *pass
	table    *selector.Table
	depth    int  // of its rows inside an XML record
	isRoot   bool // it has no parent
	wrappers xmltree.Wrappers
}

// NewSelector merges the paths of projections, so that each record is walked once.
func (o Options) NewSelector(projections []Projection) (*Selector, error) {
	s := &Selector{options: o.ReadBy(nil)}
	for _, p := range projections {
		if err := s.addTable(p.Parent, p.Rows); err != nil {
			return nil, err
		}
		for _, field := range p.Fields {
			if _, err := s.addField(field); err != nil {
				return nil, err
			}
		}
		if p.Keyed {
			s.tables[len(s.tables)-1].table.ReadsKey()
		}
		if p.Partial {
			s.tables[len(s.tables)-1].table.ReadsPartial()
		}
	}
	return s, nil
}

// Streamable reports whether any document can be streamed through s, in
// whatever order its parts come.
func (s *Selector) Streamable() bool {
	about := s.options.about()
	return about.Streams && s.options.checkStream() == nil && !slices.ContainsFunc(s.passes, func(p *pass) bool {
		return p.rows != "" || p.selector.ReadsOutside() && !about.RootIsLine || len(p.outward) > 0
	})
}

// find returns the pass over the list at rows, where "" is the source's own, or nil.
func (s *Selector) find(rows string) *pass {
	for _, p := range s.passes {
		if p.rows == rows {
			return p
		}
	}
	return nil
}

func (s *Selector) addTable(parent int, rows *Path) error {
	var to projected
	switch {
	case parent >= 0:
		to = s.tables[parent]
	case rows != nil && rows.route.Absolute && s.options.about().Paths != NoPaths:
		if s.options.Stream {
			return fmt.Errorf("rows = %q needs the whole document, which a stream never holds; name the list in the source's `records`, or remove `stream = true`", rows)
		}
		to.pass, rows = s.pass(rows.String(), s.options.rowsAt(rows)), nil
	default:
		to.pass = s.pass("", s.options.records())
	}
	var route *selector.Path
	if rows != nil {
		route = &rows.route
		from := to
		if from.table == nil {
			from.table, _ = selector.New(to.pass.list.depth).AddTable(0, nil, nil) // no path, so no mistake
		}
		if err := s.admit(from, rows, true); err != nil {
			return err
		}
		if rows.xml != nil {
			to.enterXML(rows.xml)
		}
	}
	table, err := to.pass.selector.AddTable(len(s.tables), to.table, route)
	to.table, to.isRoot = table, parent < 0
	s.tables = append(s.tables, to)
	return err
}

// enterXML moves t to the rows at a path from its own.
func (t *projected) enterXML(rows *xmltree.Path) {
	t.depth = rows.Descend(t.depth)
	switch {
	case t.depth < 0:
		t.wrappers = nil // a stream holds only part of what lies outside the record
	case len(rows.Steps) > 0:
		t.wrappers = rows.Wrappers()
	}
}

func (s *Selector) pass(rows string, list recordList) *pass {
	p := s.find(rows)
	if p == nil {
		p = newPass(list, rows)
		s.passes = append(s.passes, p)
	}
	return p
}

// addField adds to the latest table.
func (s *Selector) addField(field Field) (flattens bool, err error) {
	to, pick := s.tables[len(s.tables)-1], selector.Flatten
	switch {
	case field.First:
		pick = selector.First
	case field.Collect:
		pick = selector.Collect
		if !slices.ContainsFunc(field.Path.route.Steps, func(step selector.Step) bool { return step.Many() }) {
			return false, fmt.Errorf("%s matches one value, so there is nothing to collect; add [*] to the path, or remove `collect`", field.Path)
		}
	}
	if err := s.admit(to, field.Path, false); err != nil {
		return false, err
	}
	route := field.Path.route
	if field.Path.xml != nil {
		route.Steps = xmlSteps(field.Path.xml.StepsPast(to.wrappers))
	}
	return to.table.AddField(&route, pick)
}

// admit refuses a path from a table's row that its pass cannot serve.
func (s *Selector) admit(from projected, p *Path, toRows bool) error {
	o, about, list := s.options, s.options.about(), from.pass.list
	if err := about.admit(o, p, toRows); err != nil {
		return err
	}
	if p.xml != nil && p.xml.Descend(from.depth) < 0 && !p.xml.IsAttributeAround() {
		from.pass.outward = append(from.pass.outward, p.xml)
	}
	switch {
	case list.whole && len(p.json) > 0 && !about.IsTree:
		return fmt.Errorf(`with rows = "$", %s is one text with no field %s; read it with path = "@"`, about.name, p)
	case o.Stream && !list.whole && !about.streamServes(list, from.table, p):
		return needsWhole(p.String())
	}
	return nil
}
