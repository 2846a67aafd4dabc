package selector

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/schema"
)

// Row is one row of a table, before conversion.
type Row struct {
	Table     int
	Index     int
	Key       schema.Raw
	OuterKey  schema.Raw // the key of the level around the row's own
	Values    []schema.Raw
	Ambiguous []int
	Lacks     []int
}

// Rows emits the rows of the record just matched, each before its children.
func (m *Matcher) Rows(emit func(*Row) error) error {
	if m.err != nil {
		return m.err
	}
	clear(m.Present)
	clear(m.Null)
	// A large record's rows are counted first, so that too many cost no memory.
	const large = 100
	m.emitted = 0
	if len(m.frames) > large {
		if err := m.tables(m.selector.roots, nil); err != nil {
			return err
		}
	}
	m.emitted = 0
	if err := m.tables(m.selector.roots, emit); err != nil {
		return err
	}
	return m.err
}

func (m *Matcher) tables(tables []*Table, emit func(*Row) error) error {
	for _, t := range tables {
		if err := m.loop(t, 0, emit); err != nil {
			return err
		}
	}
	return nil
}

func (m *Matcher) loop(t *Table, depth int, emit func(*Row) error) error {
	if depth == t.rowLoops {
		m.Present[t.id] = true
	}
	if depth == len(t.loops) {
		return m.emit(t, emit)
	}
	l := t.loops[depth]
	f := m.cell(m.current[l.within], l.list).first
	if f == none && depth < t.rowLoops {
		m.Present[t.id] = m.Present[t.id] || m.isEmptyList(l)
		m.Null[t.id] = m.Null[t.id] || l.holder != noHolder && m.cell(m.current[l.within], l.holder).text == "null"
		return nil
	}
	// An empty array that flattens runs once, with the frame none.
	for {
		m.current[l.variable] = f
		lazy := m.open(f, l.level)
		err := m.loop(t, depth+1, emit)
		m.close(lazy)
		if err != nil {
			return err
		}
		f = m.frames[f].next
		if f == none {
			return nil
		}
	}
}

// isEmptyList tells a list without elements from one that is not there.
func (m *Matcher) isEmptyList(l loop) bool {
	within := m.current[l.within]
	if l.holder == noHolder {
		return m.cell(within, l.list).hollow
	}
	holder := m.cell(within, l.holder)
	return holder.kind != schema.Missing && (holder.kind != token || !isScalar(holder.text[0]) || jsonpath.IsNothing(holder.text))
}

var missing cell

func (m *Matcher) cell(f, n int32) *cell {
	if f == none {
		return &missing
	}
	return &m.cells[m.frames[f].cells+n]
}

func (c *cell) raw() schema.Raw {
	if c.kind == token {
		return jsonscan.Raw(c.text)
	}
	return schema.Raw{Kind: c.kind, Text: c.text}
}

func (m *Matcher) emit(t *Table, emit func(*Row) error) error {
	if len(t.loops) > 0 {
		m.emitted++
		if m.emitted > limit.Rows {
			return limit.ErrRows
		}
	}
	if emit == nil {
		return m.tables(t.children, nil)
	}
	at, row := &m.frames[m.current[t.innermost.variable]], &m.row
	row.Table, row.Index, row.Key = t.id, at.index, at.memberName()
	row.OuterKey = m.frames[m.current[t.levels[max(0, len(t.levels)-2)].variable]].memberName()
	row.Values, row.Ambiguous = row.Values[:len(t.fields)], row.Ambiguous[:0]
	if m.line.places != nil {
		m.lineValues(t)
	} else {
		m.values(t)
	}
	row.Lacks = row.Lacks[:0]
	if t.partial {
		m.notePartial(t)
	}
	if m.err != nil { // met in a lazy frame
		return m.err
	}
	if err := emit(row); err != nil {
		return err
	}
	return m.tables(t.children, emit)
}

func (m *Matcher) values(t *Table) {
	values := m.row.Values
	for i := range t.fields {
		if f := &t.fields[i]; len(f.lists) == 0 && f.pick != Collect {
			values[i] = m.cell(m.current[f.variable], f.cell).raw()
		} else {
			values[i] = m.pick(f, i)
		}
	}
}

func (f *frame) memberName() schema.Raw {
	if !f.inObject {
		return schema.Raw{}
	}
	return schema.Raw{Kind: schema.Text, Text: f.key}
}

// pick makes one value of all that a field matches.
func (m *Matcher) pick(f *field, position int) schema.Raw {
	from := m.current[f.variable]
	m.gathered = m.gathered[:0]
	m.gather(from, f.lists, f.cell)
	if f.pick == Collect && (len(m.gathered) > 0 || len(f.lists) > 0 && m.cell(from, f.lists[0].list).kind == list) {
		return m.collected()
	}
	if len(m.gathered) == 0 {
		return schema.Raw{}
	}
	first := m.gathered[0].raw()
	if f.pick == Flatten && slices.ContainsFunc(m.gathered[1:], func(c cell) bool { return c.raw() != first }) {
		m.row.Ambiguous = append(m.row.Ambiguous, position)
		return m.collected()
	}
	return first
}

func (m *Matcher) gather(f int32, lists []*node, last int32) {
	if len(lists) == 0 {
		if c := m.cell(f, last); c.kind != schema.Missing {
			m.gathered = append(m.gathered, *c)
		}
		if len(m.gathered) > mostFrames {
			m.err = limit.ErrRows
		}
		return
	}
	for f = m.cell(f, lists[0].list).first; f != none && m.err == nil; f = m.frames[f].next {
		lazy := m.open(f, lists[0])
		m.gather(f, lists[1:], last)
		m.close(lazy)
	}
}

func (m *Matcher) collected() schema.Raw {
	array := append(m.buffer[:0], '[')
	for i, c := range m.gathered {
		if i > 0 {
			array = append(array, ',')
		}
		switch c.kind {
		case token, schema.Number, schema.Bool:
			array = append(array, c.text...)
		case schema.Null:
			array = append(array, "null"...)
		default:
			array = jsonscan.AppendQuoted(array, c.text)
		}
	}
	m.buffer = append(array, ']')
	return schema.Raw{Kind: schema.Nested, Text: string(m.buffer)}
}
