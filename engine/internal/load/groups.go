package load

import (
	"fmt"
	"iter"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// grouping yields control rows in groups, as often as it is asked. There may be very many, and most have one row.
type grouping = iter.Seq[[]*unit]

// groups returns the control rows that commit together, in control order. Rows
// that replace the same table or partition are one group, or the later would
// wipe what the earlier loaded. So are those of a partition that settlesByPartition.
func (r *run) groups() (grouping, error) {
	if err := r.findUnchanged(); err != nil {
		return nil, err
	}
	if r.FullRefresh && len(r.Layout.units) > 0 {
		return requested(slices.Values([][]*unit{r.Layout.units})), nil
	}
	groups, err := r.sharing(r.settlesByPartition)
	return requested(groups), err
}

// requested skips the groups that are marked unchanged by then.
func requested(groups grouping) grouping {
	return func(yield func([]*unit) bool) {
		for group := range groups {
			if !group[0].unchanged && !yield(group) {
				return
			}
		}
	}
}

// onlyGroup is nil if there are several groups, or none.
func onlyGroup(groups grouping) (only []*unit) {
	for group := range groups {
		if only != nil {
			return nil
		}
		only = group
	}
	return only
}

// sharing groups the control rows that share a table or partition which is replaced, or for which also holds.
func (r *run) sharing(also func(*config.Table) bool) (grouping, error) {
	units := r.Layout.units
	type replaced struct {
		table     *Table
		partition string
	}
	firstUnit := map[replaced]int{}
	leaders := make([]int, len(units))
	leader := func(i int) int {
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	for i, u := range units {
		leaders[i] = i
		for _, table := range u.tables {
			if table.parent != nil || table.Declared.Mode != providers.Replace && !also(table.Declared) {
				continue
			}
			values, err := r.Layout.partition(table.Declared, u, r.Run)
			if err != nil {
				return nil, err
			}
			what := replaced{table, fmt.Sprintf("%#v", values)}
			if first, shared := firstUnit[what]; shared {
				a, b := leader(first), leader(i)
				leaders[max(a, b)] = min(a, b)
			} else {
				firstUnit[what] = i
			}
		}
	}
	larger := map[int][]*unit{} // the groups of several, by their leaders
	groupOf := func(first int) []*unit {
		if group, isLarger := larger[first]; isLarger {
			return group
		}
		return units[first : first+1 : first+1] // which needs no memory of its own
	}
	for i, u := range units {
		if first := leader(i); first != i {
			larger[first] = append(groupOf(first), u)
		}
	}
	return func(yield func([]*unit) bool) {
		for i := range units {
			if leaders[i] == i && !yield(groupOf(i)) {
				return
			}
		}
	}, nil
}

// partition is the values that mark a control row's rows in table.
func (l *Layout) partition(table *config.Table, u *unit, run providers.Run) ([]schema.Value, error) {
	var values []schema.Value
	scope := &providers.Scope{Run: run, Each: l.rowOf(u).Fields()}
	for _, name := range table.Partition {
		column := table.Columns[columnIndex(table, name)]
		raw, err := column.Value.Eval(scope)
		if err == nil && raw.IsEmpty() && column.Default != nil {
			raw, err = column.Default.Eval(scope)
		}
		var value schema.Value
		if err == nil {
			value, err = column.Converter.Convert(raw)
		}
		if err != nil {
			return nil, l.inRow(u, fmt.Errorf("%s, partition column %q: %w", table.Address(), name, err))
		}
		values = append(values, value)
	}
	return values, nil
}

// tablesOf lists the tables that a group writes to, parents first.
func (r *run) tablesOf(group []*unit) (tables []*Table) {
	known := map[*Table]bool{}
	for block := range r.Source.Tables {
		for _, u := range group {
			if table := u.tables[block]; !known[table] {
				known[table], tables = true, append(tables, table)
			}
		}
	}
	return tables
}

// targets returns those tables, and how each is loaded.
func (r *run) targets(group []*unit) ([]*Table, []providers.Target, error) {
	tables := r.tablesOf(group)
	var targets []providers.Target
	index := map[*Table]int{}
	for i, table := range tables {
		index[table] = i
		targets = append(targets, r.target(table, index[table.parent]))
	}
	for block, declared := range r.Source.Tables {
		if declared.Parent != nil || len(declared.Partition) == 0 {
			continue
		}
		partitions := map[string]bool{}
		for _, u := range group {
			table := u.tables[block]
			values, err := r.Layout.partition(declared, u, r.Run)
			if err != nil {
				return nil, nil, err
			}
			if key := fmt.Sprintf("%d %#v", index[table], values); !partitions[key] {
				partitions[key] = true
				target := &targets[index[table]]
				target.Partition, target.Partitions = declared.Partition, append(target.Partitions, values)
			}
		}
	}
	return tables, targets, nil
}

func (r *run) target(table *Table, parent int) providers.Target {
	declared := table.Declared
	target := providers.Target{
		Table: table.Definition, Mode: r.Backfill.Mode(declared, r.FullRefresh), Newest: declared.Newest,
		ParentKey: declared.ParentKey, Parent: parent, Mark: declared.Mark(),
		InPlace: declared.Parent == nil && InPlace(declared, r.FullRefresh), Stored: table.stored,
	}
	target.Incidental = incidental(declared)
	r.followEdits(table, &target)
	target.KeepAbsent = declared.KeepAbsent
	if declared.Parent != nil && declared.Parent.KeepAbsent {
		target.AbsentAt = extract.AbsentAt(declared)
	}
	return target
}

// incidental lists the columns that describe the run, rather than the record.
func incidental(declared *config.Table) (names []string) {
	for _, column := range declared.Columns {
		describesRun := column.Value != nil && (column.Value.UsesRun || column.Value.UsesResponse) && !column.Value.UsesFields
		if describesRun && !slices.Contains(declared.Key, column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}
