package discover

import (
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// This file keeps the draft of a whole API short enough to read.

// manyFlags is how many make an object a set of options, and no part of its record.
const manyFlags = 3

// isSetOfOptions reports whether an object has only flags, or its document leaves the names of its members open.
func (s *shape) isSetOfOptions() bool {
	isNoFlag := func(member *shape) bool { return member.example != "true" && member.example != "false" }
	return s.stated.IsMap || len(s.members) >= manyFlags && !slices.ContainsFunc(s.members, isNoFlag)
}

// keepWhole makes one column of a set of options.
func (d *describer) keepWhole(s *shape, at tree.Path) bool {
	isMember := len(at) > 0 && at[len(at)-1].Selector == ""
	s.staysWhole = isMember && s.isSetOfOptions() && !d.isNeeded(at)
	if s.staysWhole {
		d.unspread = append(d.unspread, strings.Join(at.Names(), "."))
	}
	return s.staysWhole
}

// dropLinks leaves out a record's own address in the API, and those below it. Without an id, that may be all
// that names it. Any other link stays, as it may be all that names a related record.
func (d *describer) dropLinks(record *shape, at tree.Path) (dropped []string) {
	server := d.survey.server.url
	if record.byName["id"] == nil || server.Path == "" { // at a server's root, its pages and files would look the same
		return nil
	}
	base, _, _ := strings.Cut(server.String(), "?")
	i := slices.IndexFunc(record.members, func(member *shape) bool {
		return linkWords.names(member.name) && strings.HasPrefix(member.example, base+"/")
	})
	if i < 0 {
		return nil
	}
	own := strings.TrimSuffix(record.members[i].example, "/")
	record.keepMembers(func(member *shape) bool {
		path := at.To(member.name)
		if !linkWords.ends(member.name) || !strings.HasPrefix(member.example+"/", own+"/") || d.isNeeded(path) {
			return true
		}
		dropped, d.unlinked = append(dropped, member.name), append(d.unlinked, strings.Join(path.Names(), "."))
		return false
	})
	return dropped
}

// isNeeded reports whether the requests of e's details take something at or below a path.
func (e *endpoint) isNeeded(at tree.Path) bool {
	return slices.ContainsFunc(e.needed, func(field tree.Path) bool { return overlaps(field, at) })
}

var defaultType = schema.Type{Kind: schema.NVarChar, Length: 255}

// omitDefaultTypes lets a column that also has a path stand on one line.
func omitDefaultTypes(tables []*config.DraftTable) {
	for _, table := range tables {
		for i, column := range table.Columns {
			if column.Type == defaultType && column.Path != "" {
				table.Columns[i].Type = schema.Type{}
			}
		}
	}
}
