package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/collations"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// wrapperWords name a list without saying what is in it, as in lines.data.
var wrapperWords = vocabularyOf("data edges nodes results records value values")

// setting is what drafting tables must know beyond the records.
type setting struct {
	backfills   bool      // its source has on_change = "backfill"
	name        string    // for the top table
	taken       []string  // tables declared already
	rows        string    // the top table's rows
	inRecord    tree.Path // from a line to the top table's rows, where they are not the lines
	header      header
	placing     placing
	stated      *endpoint // nil without a document
	memberName  string    // the attribute of row that has a name which is data
	each        []string  // the control columns that tell one request's records from another's
	incremental bool      // a run gets only the new records
}

// Field is released as engine.DiscoveredField, so no field may change or go.
type Field struct {
	Table        string
	Column       string
	Path         string // from the record
	Type         schema.Type
	Key          bool
	Filled, Rows int
	Example      string
}

type drafter struct {
	*Reading
	tableNames *namer
	tables     []*config.DraftTable
	found      []Field
}

// A draftTable is a table while it is drafted.
type draftTable struct {
	*config.DraftTable
	names    *namer
	at       tree.Path // from the record
	row      *shape
	keyBytes int
	fixed    int // bytes of the columns other than text
}

// draftTables drafts a table for the records, and one for each list of objects in them.
func (r *Reading) draftTables(setting setting) ([]*config.DraftTable, []Field) {
	d := &drafter{Reading: r, tableNames: newNamer(longestTable, unnamed, setting.taken)}
	t := d.newTable(r.root, nil, setting.name)
	t.Rows, t.Mode = setting.rows, providers.Merge
	fields := r.rowFields(r.root, setting.header)
	t.Checks = slices.Concat(setting.header.check(r.notation.Absolute), r.repeatCheck(r.root, fields))
	for _, name := range setting.each {
		t.addKey(name, schema.Type{Kind: schema.NVarChar, Length: min(100, 200/len(setting.each))}, "each", name)
	}
	key := -1
	fields, hasKey := setting.stated.addKey(d, t, fields)
	if setting.placing == byKey && !hasKey {
		t.addKey("key", schema.Type{Kind: schema.NVarChar, Length: 200}, "row", "key")
	} else if !hasKey {
		key = d.evidentKey(t, fields, setting.name)
		if key < 0 {
			t.withoutKey(setting, slices.ContainsFunc(fields, isList))
		}
		if setting.memberName != "" {
			text := schema.Type{Kind: schema.NVarChar, Length: 255}
			t.Columns = append(t.Columns, config.DraftColumn{
				Name: t.names.take(setting.memberName), Type: text, Value: [2]string{"row", setting.memberName},
				Comment: "It holds the name that the record stands under.",
			})
		}
	}
	t.guard()
	d.fill(t, fields, key)
	return d.tables, d.found
}

func isList(f field) bool { return f.rows != nil }

func (d *drafter) newTable(row *shape, at tree.Path, name ...string) *draftTable {
	t := &draftTable{DraftTable: &config.DraftTable{Label: d.tableNames.take(name...)}, names: columnNamer(), at: at, row: row}
	d.tables = append(d.tables, t.DraftTable)
	return t
}

func (t *draftTable) addKey(name string, typ schema.Type, value ...string) {
	column := config.DraftColumn{Name: t.names.take(name), Type: typ, Value: [2]string(value)}
	if value[0] == "each" {
		column.Collation = collations.Default
	}
	t.Columns, t.Key, t.keyBytes = append(t.Columns, column), append(t.Key, column.Name), t.keyBytes+bytesOf(typ)
}

func (t *draftTable) withoutKey(setting setting, hasLists bool) {
	t.Mode, t.Comment = providers.Replace, "No field is evidently a key, so every load replaces the rows."
	switch {
	case setting.incremental:
		t.Mode, t.Key, t.Comment = providers.Append, nil, "No field is evidently a key, so rows are appended and lists are kept as text."
	case hasLists && setting.placing == scattered:
		t.Key, t.Comment = nil, t.Comment+" Lists are kept as text."
	case hasLists:
		t.Comment += " Their position ties children to them."
		t.addKey("response_number", integer, "response", "number")
		t.addKey("row_index", integer, "row", "index")
	default:
		t.Key = nil
	}
}

// fill adds the columns, of which fields[key] completes the key, and then the child tables.
func (d *drafter) fill(t *draftTable, fields []field, key int) {
	if key >= 0 {
		d.addColumn(t, fields[key], true)
	}
	var lists []field
	for i, f := range fields {
		switch {
		case i == key:
		case isList(f) && len(t.Key) > 0 && len(t.Key) < keyColumns:
			lists = append(lists, f)
		case len(t.Columns)+len(t.ParentKey) < mostColumns && t.fixed < mostFixedBytes:
			d.addColumn(t, f, false)
		default:
			t.Comment = fmt.Sprintf("The records have more fields than a row can hold; only the first %d are here.", len(t.Columns))
		}
	}
	for _, list := range lists {
		d.addChild(t, list)
	}
}

func (d *drafter) addColumn(t *draftTable, f field, isKey bool) {
	column := d.column(f, t.names)
	if isKey {
		column.Type, _ = keyType(column.Type, f, t.keyBytes)
		collateKey(&column, &f.shape.values)
		t.Key, t.keyBytes = append(t.Key, column.Name), t.keyBytes+bytesOf(column.Type)
	} else if d.partial && column.Type.Kind == schema.NVarChar && column.Type.Length != schema.Max && !f.shape.hasStatedLength() {
		column.Type.Length = longestInRow
	}
	if f.shape.values.hasNUL {
		column.Comment = "Some values hold U+0000, which cannot be stored; their records are rejected."
		d.tables[0].RejectBadRows = true
	}
	t.Columns = append(t.Columns, column)
	if !column.Type.IsText() {
		t.fixed += bytesOf(column.Type)
	}
	filled := f.shape.filled
	if len(f.path) == 0 {
		filled = f.shape.values.filled + f.shape.arrays
		if f.whole && !d.notation.Elements {
			filled += f.shape.objects
		}
	}
	d.found = append(d.found, Field{
		Table: t.Label, Column: column.Name, Path: d.notation.Relative(t.at.Then(f.path...)), Type: column.Type,
		Key: isKey, Filled: filled, Rows: t.row.seen, Example: f.shape.example,
	})
}

func (d *drafter) addChild(parent *draftTable, list field) {
	rows, names := list.path, list.path.Names()
	if !d.notation.Elements {
		rows = rows.Then(tree.EveryItem)
	}
	if n := len(names); n > 1 && (wrapperWords.names(names[n-1]) || isItemOf(names[n-2], names[n-1])) {
		names = names[:n-1]
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "node" })
	t := d.newTable(list.rows, parent.at.Then(rows...), append([]string{singular(parent.Label)}, names...)...)
	t.Parent, t.Rows, t.keyBytes = parent.DraftTable, d.notation.Relative(rows), parent.keyBytes
	for i, name := range parent.Key {
		// Columns that came from further up already say whose they are.
		owner := singular(strings.TrimRight(parent.Label, "_0123456789"))
		if i >= len(parent.ParentKey) && !strings.HasPrefix(name, owner+"_") {
			name = owner + "_" + name
		}
		t.ParentKey = append(t.ParentKey, t.names.take(name))
	}
	fields := d.rowFields(list.rows, list.header)
	fromChild := func(p tree.Path) string { return "../" + d.notation.Relative(p) }
	t.Checks = slices.Concat(list.header.check(fromChild), d.repeatCheck(list.rows, fields))
	key := d.evidentKey(t, fields, list.path.Last())
	if key >= 0 || slices.ContainsFunc(fields, isList) {
		t.Key = slices.Clone(t.ParentKey)
		if key < 0 {
			t.addKey("row_index", integer, "row", "index")
		}
	}
	d.fill(t, fields, key)
}

const (
	// SQL Server allows a key 900 bytes and 32 columns. These leave some for the positions of children.
	keyBytes      = 900
	spareKeyBytes = 4 * keyColumns
	keyColumns    = 16
	// convincingRows is how many different values make a first column such as customer_id a key.
	convincingRows = 20
)

var keyWords = vocabularyOf("id uuid guid key number no nr code")

// evidentKey returns the index of the field that is named like a key, and
// filled and different in every row, or -1. A wrong key would silently merge
// rows, so being different in a sample is not enough. The table is called name.
func (d *drafter) evidentKey(t *draftTable, fields []field, name string) int {
	rows, names := t.row.seen, []string{name, t.row.name}
	best, bestRank := -1, 0
	for i, f := range fields {
		if f.whole || rows == 0 || len(f.shape.values.distinct) != rows || len(f.path) == 0 {
			continue
		}
		parts, rank := words(f.name()), 0
		switch {
		case len(f.path) == 2 && f.path[0].Name == "node" && squash(f.path[1].Name) == "id": // GraphQL's edges
			rank = 4
		case len(f.path) > 1:
		case squash(f.name()) == "id":
			rank = 5
		case idWords.names(f.name()):
			rank = 4
		case slices.ContainsFunc(names, func(table string) bool { return singular(squash(table))+parts[len(parts)-1] == squash(f.name()) }):
			rank = 2
			if idWords.ends(f.name()) {
				rank = 3
			}
		case i == 0 && rows >= convincingRows && idWords.ends(f.name()):
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = i, rank
		}
	}
	if best >= 0 {
		if _, fits := keyType(d.column(fields[best], columnNamer()).Type, fields[best], t.keyBytes); !fits {
			return -1
		}
	}
	return best
}

// collateKey lets a text key join to ordinary columns, unless letter case may tell its values apart.
func collateKey(column *config.DraftColumn, sample *profile) {
	switch {
	case !column.Type.IsText():
	case sample.hasUpper && sample.hasLower:
		column.Collation = schema.CaseSensitive
		column.Comment = cmp.Or(column.Comment, "The values mix upper and lower case, so the key tells them apart.")
	default:
		column.Collation = collations.Default
	}
}

// keyType narrows t, the type of f, for use in a key of which some bytes are taken.
func keyType(t schema.Type, f field, taken int) (schema.Type, bool) {
	switch t.Kind {
	case schema.Int, schema.BigInt, schema.UniqueIdentifier, schema.Decimal:
		return t, taken+bytesOf(t) <= keyBytes-spareKeyBytes
	case schema.NVarChar:
		longest := f.shape.values.longest
		room := (keyBytes - spareKeyBytes - taken) / 2
		t.Length = min(max(100, (2*longest+49)/50*50), room)
		return t, t.Length >= longest+longest/4+1
	}
	return t, false
}

// bytesOf is at least the most that a value of t takes.
func bytesOf(t schema.Type) int {
	switch t.Kind {
	case schema.NVarChar:
		return 2 * t.Length
	case schema.Int, schema.Bit, schema.Date:
		return 4
	case schema.BigInt, schema.Float, schema.DateTime2:
		return 8
	}
	return 17
}
