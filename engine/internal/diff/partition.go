package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// PartitionIndex names the index by which a load finds a control row's rows.
const PartitionIndex = "decant_partition"

// SQL Server's limits on an index's key.
const (
	mostIndexBytes   = 1700
	mostIndexColumns = 32
	widestFixedType  = 17 // DECIMAL(38)
)

// indexPartition declares the partition's index for a table that is new or has it.
// Other tables only get advice: building an index locks a table, and needs rights
// that a scheduled load may lack.
func (t *table) indexPartition() {
	columns := t.indexablePartition()
	if len(columns) == 0 || t.leadsWithPartition(t.Table.Key) {
		return
	}
	named := func(index schema.Index) bool { return t.sameName(index.Name, PartitionIndex) }
	if slices.ContainsFunc(t.Table.Indexes, func(index schema.Index) bool { return named(index) || t.leadsWithPartition(index.Columns) }) {
		return
	}
	isNew := t.live == nil || t.Replace
	hasIt := !isNew && slices.ContainsFunc(t.live.Dependents, func(d providers.Dependent) bool { return t.hasIndexName(d, PartitionIndex) })
	if t.Managed && (isNew && !t.in.NoPartitionIndex || hasIt || slices.ContainsFunc(t.lastApplied().Indexes, named)) {
		t.Table.Indexes = append(slices.Clip(t.Table.Indexes), schema.Index{Name: PartitionIndex, Columns: columns})
		return
	}
	if isNew || slices.ContainsFunc(t.live.Dependents, func(d providers.Dependent) bool { return !d.Partial && t.leadsWithPartition(d.Keys) }) {
		return
	}
	const problem = "No index begins with the partition, so each control row reads the whole table."
	if !t.Managed {
		t.note("%s Create one on %s by hand.", problem, words.List(columns))
		return
	}
	quoted := each.Map(columns, strconv.Quote)
	t.note(`%s Add: index "by_partition" { columns = [%s] }`, problem, strings.Join(quoted, ", "))
}

// indexablePartition is those of the partition's columns that surely fit into an index.
func (t *table) indexablePartition() (names []string) {
	room := mostIndexBytes
	for _, c := range t.Table.Columns {
		size := max(widestFixedType, c.Type.Length)
		if c.Type.Kind == schema.NVarChar {
			size = 2 * c.Type.Length
		}
		if slices.Contains(t.Partition, c.Name) && c.Type.Length != schema.Max && size <= room && len(names) < mostIndexColumns {
			names, room = append(names, c.Name), room-size
		}
	}
	return names
}

// leadsWithPartition reports whether an index on keys finds a partition's rows.
func (t *table) leadsWithPartition(keys []string) bool {
	leading := len(t.indexablePartition())
	return len(keys) >= leading && t.hasAll(t.Partition, keys[:leading])
}
