package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
)

// dependency is a source that a depends_on names, by itself or by one of its tables or modules.
type dependency struct {
	on *sourceBlock // nil when in doubt
	at hcl.Range
	// ofModule is set where a whole module is named, which may hold a table of the dependent source itself.
	ofModule bool
}

// dependsOn reads the depends_on of a source or module block, once all tables are read.
func (b *block) dependsOn() []dependency {
	if found, done := b.dependencies[b]; done {
		return found
	}
	var found []dependency
	for _, x := range b.listed("depends_on") {
		var v expr.Value
		switch written := strings.TrimPrefix(b.source(x.Range()), `"`); {
		case isComputed(x):
			v = b.compile(x, scope{references: true}).preview
		case strings.HasPrefix(written, "module"):
			b.fail(x.Range(), "Invalid reference", "Write this as module.NAME, without quotes.")
		case strings.HasPrefix(written, "source"):
			v = b.reference(x, address.Source)
		default:
			v = b.reference(x, address.Table)
		}
		found = append(found, b.dependenciesIn(v, x.Range())...)
	}
	b.dependencies[b] = found
	return found
}

func (l *loader) dependenciesIn(v expr.Value, at hcl.Range) (found []dependency) {
	to, isBlock := v.RefersTo()
	module, isModule := v.InstanceOf()
	isNoModule := func(item expr.Value) bool { _, is := item.InstanceOf(); return !is }
	switch {
	case !v.Known() || v.IsNull():
	case to.Kind == address.Source:
		found = append(found, dependency{on: resolve(l.shared, v, at, sourcesOf), at: at})
	case to.Kind == address.Table:
		found = append(found, dependency{on: l.tableAt(to).from, at: at})
	case isModule:
		for _, source := range l.loaders[module].loadedBy() {
			found = append(found, dependency{source, at, true})
		}
	case v.IsList(), v.IsObject() && !isBlock && !slices.ContainsFunc(v.Items(), isNoModule):
		for _, item := range v.Items() {
			found = append(found, l.dependenciesIn(item, at)...)
		}
	default:
		l.fail(at, "Invalid depends_on", "This takes sources, tables and modules, or lists of them, and is given %s.", v.Describe())
	}
	return found
}

// loadedBy returns the sources of l and of the modules in it, and those that fill their tables.
func (l *loader) loadedBy() (sources []*sourceBlock) {
	for _, syntax := range l.blocks["source"] {
		sources = append(sources, l.sources[labelOf(syntax)])
	}
	for _, syntax := range l.blocks["table"] {
		sources = append(sources, l.tables[labelOf(syntax)].from)
	}
	for _, syntax := range l.blocks["module"] {
		c := l.calls[labelOf(syntax)]
		for _, key := range c.keys {
			sources = append(sources, c.instances[key].loadedBy()...)
		}
	}
	return sources
}

// loadOrder returns each source after those that must load before it.
func (s *shared) loadOrder(sources []*sourceBlock) (ordered []*Source) {
	loads := newGraph(&s.report)
	for _, source := range sources {
		loads.add(source.address(), func() {
			source.readDependencies(loads)
			if !source.absent {
				ordered = append(ordered, source.Source)
			}
		})
	}
	loads.run()
	return ordered
}

// readDependencies fills DependsOn, from its own depends_on and those of its module blocks, and from the tables that s names in SQL.
func (s *sourceBlock) readDependencies(loads *graph) {
	known := map[*sourceBlock]bool{nil: true}
	after := func(other *sourceBlock, at hcl.Range) {
		if !known[other] {
			known[other] = true
			s.DependsOn = append(s.DependsOn, other.Source)
			loads.need(other.address(), at)
		}
	}
	for _, b := range append([]*block{s.block}, s.defaults().dependsOn...) {
		for _, d := range b.dependsOn() {
			if d.on != s || !d.ofModule || b != s.block {
				after(d.on, d.at)
			}
		}
	}
	for _, use := range s.tableUses {
		switch t := use.table; {
		case t.IsRejects && t.rejectsOf.ownRejects == nil && t.rejectsOf.Sure("on_bad_row"):
			s.fail(use.at, "Unknown table", `%s exists only with on_bad_row = "reject".`, t.Address())
		case t.NameUsesEach && t.from != nil && (t.from != s || !use.hasEach):
			s.fail(use.at, "Table without one name", "The name of %s uses each, so only the hooks of its own source know which table is meant.", t.Address())
		case t.NameUsesEach:
			use.sql.UsesEach = true
		}
		if c := s.Control; c != nil && c.isTable && c.Query == use.sql && use.table.from != nil {
			c.table, c.Database = use.table.Table, use.table.from.Database
		}
		if use.table.from != s {
			after(use.table.from, use.at)
		}
	}
}
