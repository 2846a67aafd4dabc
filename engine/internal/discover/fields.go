package discover

import (
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
)

// A row of SQL Server holds 1,024 columns in 8,060 bytes, and so only some 330
// values that are long enough to be moved out of it.
const (
	comfortableColumns = 300
	mostColumns        = 1000
	mostFixedBytes     = 7000
)

// A field is a place in a row that becomes a column, or a list that can become a table.
type field struct {
	path  tree.Path
	shape *shape
	whole bool   // an object or array, kept as its text
	rows  *shape // of a list of records
}

// fields lists what rows of this shape hold. Objects are spread over columns
// as deep as a table has room for.
func (r *Reading) fields(row *shape) []field {
	fields := r.spread(row, nil, tree.MaxDepth)
	depth := 0
	for _, f := range fields {
		depth = max(depth, len(f.path))
	}
	for depth--; len(fields) > comfortableColumns && depth > 0; depth-- {
		fields = r.spread(row, nil, depth)
	}
	return fields
}

func (r *Reading) spread(of *shape, at tree.Path, depth int) []field {
	var fields []field
	hasValue := of.values.filled > 0 || of.arrays > 0
	if hasValue || len(of.members) == 0 {
		fields = append(fields, field{path: at, shape: of, whole: of.arrays > 0 || of.objects > 0 && !r.hasOnlyAttributes(of)})
	}
	for _, member := range of.members {
		here := at.To(member.name)
		switch {
		case member.repeats || r.notation.Elements && isItemOf(of.name, member.name):
			f := field{path: here, shape: member, whole: true}
			if len(member.members) > 0 {
				f.rows = member
			}
			fields = append(fields, f)
		case member.item != nil && member.item.isRecord() && member.objects == 0 && member.values.filled == 0:
			fields = append(fields, field{path: here, shape: member, whole: true, rows: member.item})
		case len(here) < depth && (r.hasOnlyAttributes(member) || member.isRecord() && !member.isMap()):
			fields = append(fields, r.spread(member, here, depth)...)
		default:
			fields = append(fields, field{path: here, shape: member, whole: member.objects+member.arrays > 0})
		}
	}
	return fields
}

// hasOnlyAttributes reports whether an XML element's text is all that it holds besides attributes.
func (r *Reading) hasOnlyAttributes(of *shape) bool {
	return r.notation.Elements && !slices.ContainsFunc(of.members, func(m *shape) bool { return m.name[0] != '@' })
}

// column drafts f, named by names.
func (r *Reading) column(f field, names *namer) config.DraftColumn {
	column := config.DraftColumn{Type: anyText, Collect: f.shape.repeats && len(f.path) > 0}
	if !f.whole && !r.notation.Verbatim {
		column = f.shape.values.column(f.path.Last(), r.notation.Untyped)
	}
	if len(f.path) == 0 {
		column.Name = names.take("value")
	} else {
		column.Name = names.take(f.path.Names()...)
	}
	if len(f.path) != 1 || f.path[0].Name != column.Name || column.Collect {
		column.Path = r.notation.Relative(f.path)
	}
	return column
}
