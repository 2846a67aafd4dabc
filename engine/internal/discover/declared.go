package discover

import (
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
)

// below resolves a declared path against a row. Both the row and the result
// lead from the record, by names alone. ok is false for a path outside it.
func (d *Drift) below(row tree.Path, declared *format.Path) (_ tree.Path, ok bool) {
	if declared == nil {
		return row, true
	}
	p, absolute := d.notation.ReadPath(declared.String())
	if d.notation.Tabular && len(p) == 1 {
		p[0].Name = d.header(p[0].Name)
	}
	p = withoutItems(p)
	if absolute {
		if len(p) < len(d.records) || !overlaps(p, d.records) {
			return nil, false
		}
		return p[len(d.records):], true
	}
	for ; len(p) > 0 && p[0] == tree.Outward; p = p[1:] {
		if len(row) == 0 {
			return nil, false
		}
		row = row[:len(row)-1]
	}
	return row.Then(p...), true
}

// columnPath is below for a column, whose default path is its name as one key or XML attribute.
func (d *Drift) columnPath(row tree.Path, column *config.Column) (tree.Path, bool) {
	if in := d.shapeAt(row); in != nil && column.Path.String() == column.Name {
		if in.byName[column.Name] != nil {
			return row.To(column.Name), true
		}
		if d.notation.Elements && in.byName["@"+column.Name] != nil {
			return row.To("@" + column.Name), true
		}
	}
	return d.below(row, column.Path)
}

// header finds a CSV field as loads do: by name in any case, or by position.
func (d *Drift) header(declared string) string {
	members := d.root.members
	if i := slices.IndexFunc(members, func(m *shape) bool { return strings.EqualFold(m.name, strings.TrimSpace(declared)) }); i >= 0 {
		return members[i].name
	}
	if position, err := strconv.Atoi(declared); err == nil && position >= 1 && position <= len(members) {
		return members[position-1].name
	}
	return declared
}

func withoutItems(p tree.Path) tree.Path {
	return slices.DeleteFunc(slices.Clone(p), func(s tree.Step) bool { return s.Selector != "" && s != tree.EveryMember })
}

// overlaps reports whether one path leads to the other, or through it.
func overlaps(a, b tree.Path) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] && a[i] != tree.EveryMember && b[i] != tree.EveryMember {
			return false
		}
	}
	return true
}
