package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers/schema"
)

// physicalName is the same for two names that are one table in db.
type physicalName struct {
	db   *Database
	name schema.Name
	// rehearsal keeps apart the tables of an instance that may not exist.
	rehearsal *loader
}

func (t *tableBlock) physical(name schema.Name) physicalName {
	db := t.from.Database
	name = schema.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
	kind := db.kind()
	if kind.Name != "" && kind.DefaultSchema == "" && name.Schema != "" {
		name = schema.Name{Table: name.Schema + "_" + name.Table}
	}
	name.Schema = cmp.Or(name.Schema, kind.DefaultSchema)
	if t.rehearsal {
		return physicalName{db, name, t.loader}
	}
	return physicalName{db, name, nil}
}

// checkPhysicalNames refuses two declarations of one table. Names that use
// each are the plan's to check.
func checkPhysicalNames(declared []*tableBlock) {
	var tables []*tableBlock
	for _, t := range declared {
		tables = append(tables, t, t.ownRejects, t.ownHistory)
	}
	tables = slices.DeleteFunc(tables, func(t *tableBlock) bool { return t == nil || t.from == nil || t.from.Database == nil })
	owners := map[physicalName]*tableBlock{}
	told := map[*hclsyntax.Block]bool{} // one clash stands for all those of a module block
	for _, t := range tables {
		name, err := t.name(expr.Frame{})
		if err != nil || name.Table == "" {
			continue
		}
		key := t.physical(name)
		other, kind := owners[key], t.target
		switch {
		case kind.ReservedPrefix != "" && strings.HasPrefix(key.name.Table, kind.ReservedPrefix):
			t.fail(t.at("name"), "Invalid table name", "%s keeps the names that begin with %s for itself.", kind.Title, kind.ReservedPrefix)
		case other == nil:
			owners[key] = t
		case t.IsRejects && other.IsRejects, t.HistoryOf != nil && other.HistoryOf != nil: // their own tables collide
		default:
			why := t.whyAlike(name, other)
			if c := callBetween(t, other); c != nil {
				if !told[c.syntax] {
					c.from.fail(c.syntax.DefRange(), "Duplicate table", "%s and %s would both be the table %s. %s%s", other.Address(), t.Address(), key.name, why, c.adviseOwnNames(t))
				}
				told[c.syntax] = true
				continue
			}
			t.fail(t.at("name"), "Duplicate table", "%s and %s, at %s, would both be the table %s. %sGive one another name.", t.Address(), other.Address(), where(other.syntax.DefRange()), key.name, why)
		}
	}
	checkFormerNames(tables)
}

// whyAlike is a sentence that says why t's name and other's are one table, unless they are the same.
func (t *tableBlock) whyAlike(name schema.Name, other *tableBlock) string {
	switch otherName, _ := other.name(expr.Frame{}); { // it has been evaluated before
	case otherName == name:
		return ""
	case t.target.DefaultSchema == "" && !strings.EqualFold(otherName.Table, name.Table):
		return t.target.Title + " has no schemas, and joins schema and name with an underscore. "
	}
	return "Letter case does not tell names apart. "
}

// checkFormerNames refuses two renames of one table. A name that one table gives up is free for another.
func checkFormerNames(tables []*tableBlock) {
	owners := map[physicalName]*tableBlock{}
	for _, t := range tables {
		if t.RenamedFrom == nil || t.IsRejects || t.HistoryOf != nil {
			continue
		}
		key := t.physical(*t.RenamedFrom)
		if other := owners[key]; other != nil {
			t.Invalid("renamed_from", "%s is renamed from %s too.", other.Address(), t.RenamedFrom)
		}
		owners[key] = t
	}
}

// callBetween returns the outermost module block that leads to only one of two tables, or nil.
func callBetween(t, other *tableBlock) (c *moduleCall) {
	for _, pair := range [][2]*loader{{other.loader, t.loader}, {t.loader, other.loader}} {
		for l := pair[0]; l.caller != nil && !pair[1].isWithin(l); l = l.caller {
			c = l.instance.call
		}
	}
	return c
}

func (l *loader) isWithin(outer *loader) bool {
	return l == outer || l.caller != nil && l.caller.isWithin(outer)
}

// adviseOwnNames says how to keep the tables of c's instances, such as t, apart from others.
func (c *moduleCall) adviseOwnNames(t *tableBlock) string {
	whose, example := "this module", c.name
	if c.hasForEach() {
		whose, example = "each instance", "${each.key}"
	}
	if given := c.syntax.Body.Attributes; given["schema"] != nil && !t.Has("schema") || given["table_prefix"] != nil {
		return "Change a key, or this block's schema or table_prefix, so that the names differ."
	}
	if t.Has("schema") { // the module block's would not count
		return fmt.Sprintf(`Give %s names of its own, as with table_prefix = "%s_".`, whose, example)
	}
	return fmt.Sprintf(`Give %s names of its own, as with schema = "%s" or table_prefix = "%[2]s_".`, whose, example)
}
