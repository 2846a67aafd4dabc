package discover

import (
	"slices"

	"github.com/decant/decant/providers/schema"
)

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
		if f.whole || len(f.shape.values.distinct) != rows || len(f.path) == 0 {
			continue
		}
		parts, rank := words(f.path.Last()), 0
		switch {
		case len(f.path) == 2 && f.path[0].Name == "node" && squash(f.path[1].Name) == "id": // GraphQL's edges
			rank = 4
		case len(f.path) > 1:
		case squash(f.path.Last()) == "id":
			rank = 5
		case idWords.names(f.path.Last()):
			rank = 4
		case slices.ContainsFunc(names, func(table string) bool { return singular(squash(table))+parts[len(parts)-1] == squash(f.path.Last()) }):
			rank = 2
			if idWords.ends(f.path.Last()) {
				rank = 3
			}
		case i == 0 && rows >= convincingRows && idWords.ends(f.path.Last()):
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

// keyType narrows t, the type of f, for use in a key of which some bytes are taken.
func keyType(t schema.Type, f field, taken int) (schema.Type, bool) {
	switch t.Kind {
	case schema.BigInt, schema.UniqueIdentifier, schema.Decimal:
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
