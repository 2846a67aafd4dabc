package discover

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/format"
)

// outward is the name of a step out of the row.
const outward = ".."

var (
	jsonSteps = regexp.MustCompile(`\.\./|\['((?:[^'\\]|\\.)*)'\]|\["((?:[^"\\]|\\.)*)"\]|\[(?:[^\]']|'[^']*')*\]|[^.\[\]]+`)
	predicate = regexp.MustCompile(`\[[^\]]*\]|[\w.-]+:`)
)

// parsePath reads the names out of a valid path. Every index and filter counts as all items.
func parsePath(f format.Name, text string) (p path, absolute bool) {
	switch {
	case text == "@" || text == ".":
		return nil, false
	case f == format.XML:
		for name := range strings.SplitSeq(predicate.ReplaceAllString(strings.TrimPrefix(text, "$"), ""), "/") {
			if name == "*" {
				p = append(p, everyMember)
			} else if name != "" && name != "." && name != "text()" {
				p = append(p, step{name: name})
			}
		}
		return p, text[0] == '/' || text[0] == '$'
	case f == format.CSV && text != "$" && text[0] != '[':
		return path{{name: text}}, false
	}
	for i, match := range jsonSteps.FindAllStringSubmatch(text, -1) {
		switch token, quoted := match[0], match[1]+match[2]; {
		case i == 0 && (token == "$" || token == "@"):
			absolute = token == "$"
		case token == "../":
			p = append(p, step{name: outward})
		case token == "*":
			p = append(p, everyMember)
		case quoted != "":
			p = append(p, step{name: Parse(format.JSON, `"`+strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`).Replace(quoted)+`"`).value.Text})
		case token[0] == '[':
			p = append(p, everyItem)
		default:
			p = append(p, step{name: token})
		}
	}
	return p, absolute
}

// below resolves a declared path against a row. Both the row and the result
// lead from the record, by names alone. ok is false for a path outside it.
func (d *Drift) below(row path, declared *format.Path) (_ path, ok bool) {
	if declared == nil {
		return row, true
	}
	p, absolute := parsePath(d.format, declared.String())
	if d.format == format.CSV && len(p) == 1 {
		p[0].name = d.header(p[0].name)
	}
	p = withoutItems(p)
	if absolute {
		if len(p) < len(d.records) || !overlaps(p, d.records) {
			return nil, false
		}
		return p[len(d.records):], true
	}
	for ; len(p) > 0 && p[0].name == outward; p = p[1:] {
		if len(row) == 0 {
			return nil, false
		}
		row = row[:len(row)-1]
	}
	return row.then(p...), true
}

// columnPath is below for a column, whose default path is its name as one key or XML attribute.
func (d *Drift) columnPath(row path, column *config.Column) (path, bool) {
	if in := d.shapeAt(row); in != nil && column.Path.String() == column.Name {
		if in.byName[column.Name] != nil {
			return row.then(step{name: column.Name}), true
		}
		if d.format == format.XML && in.byName["@"+column.Name] != nil {
			return row.then(step{name: "@" + column.Name}), true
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

func withoutItems(p path) path {
	return slices.DeleteFunc(slices.Clone(p), func(s step) bool { return s == everyItem })
}

// overlaps reports whether one path leads to the other, or through it.
func overlaps(a, b path) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] && a[i] != everyMember && b[i] != everyMember {
			return false
		}
	}
	return true
}
