package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// InLockOrder lists the databases in the same order for every configuration, so that no two runs wait for each other.
func (p *Work) InLockOrder() []*Database {
	return slices.SortedFunc(slices.Values(p.Databases), func(a, b *Database) int { return strings.Compare(a.DB.Identity(), b.DB.Identity()) })
}

// LockDatabase comes before Plan. A provider that cannot lock less locks the whole database.
func (p *Work) LockDatabase(ctx context.Context, work *Database, wait time.Duration) (release func() error, err error) {
	locker, canShare := work.DB.(locks.Locker)
	scope := locks.Scope{Shard: p.Shard, Whole: !work.Declared.LocksTables}
	if !canShare || scope.Whole && !p.Shard.IsSet() {
		return work.DB.Lock(ctx, wait)
	}
	work.locker = locker
	scope.Things = p.thingsIn(work)
	return locker.LockScope(ctx, wait, scope)
}

// thingsIn lists what the run may load or alter, as far as is known without the control rows.
func (p *Work) thingsIn(work *Database) (things []locks.Thing) {
	for _, source := range work.sources {
		if len(source.Tables) == 0 { // or two runs would send the same requests
			things = append(things, locks.Thing("the action "+source.Address()))
		}
		for _, table := range project.Tables(source.Source) {
			if table.NameUsesEach {
				start, _ := table.NameStart()
				pattern := load.Folded(work.DB.Resolve(start))
				things = append(things, locks.Thing(fmt.Sprintf("the tables %s* of %s", pattern, table.Address())))
			} else if definition, err := table.Definition(nil); err == nil { // Plan reports it
				things = append(things, locks.Table(work.DB.Resolve(definition.Name)))
			}
			if table.RenamedFrom != nil {
				things = append(things, locks.Table(work.DB.Resolve(*table.RenamedFrom)))
			}
		}
	}
	for _, table := range p.State.Database(work.DB.Identity()).Tables {
		if p.selection.covers(p.Config.Moves.Current(table.Address)) {
			things = append(things, locks.Table(table.Definition.Name))
		}
	}
	return things
}

// LockTables adds those that the control rows have named. It comes before they are looked at.
func (s *Source) LockTables(ctx context.Context) error {
	if s.Into.locker == nil {
		return nil
	}
	var things []locks.Thing
	for _, table := range s.Layout.WithHistories() {
		things = append(things, locks.Table(table.Definition.Name))
	}
	return s.Into.locker.LockMore(ctx, things)
}

// Migrate is that of the database. No lock covers schemas or decant's own
// tables, so it goes on without those that another run has made meanwhile.
func (d *Database) Migrate(ctx context.Context, migration providers.Migration) error {
	for {
		err := d.DB.Migrate(ctx, migration)
		if err == nil || d.locker == nil || errors.Is(err, providers.ErrUnconfirmed) {
			return err
		}
		rest := d.withoutMade(ctx, migration)
		if len(rest.Schemas)+len(rest.Create) == len(migration.Schemas)+len(migration.Create) {
			return err
		}
		migration = rest
	}
}

func (d *Database) withoutMade(ctx context.Context, m providers.Migration) providers.Migration {
	own := []schema.Name{d.DB.Resolve(schema.Name{Table: "_decant_"})} // schemas are read only along with a table
	for _, table := range m.Create {
		if strings.Contains(table.Name.Table, "_decant_") {
			own = append(own, table.Name)
		}
	}
	now, err := d.DB.Inspect(ctx, own)
	if err != nil {
		return m
	}
	isMade := func(name schema.Name) bool { return now.Tables[name] != nil }
	m.Schemas = slices.DeleteFunc(slices.Clone(m.Schemas), func(name string) bool { return slices.Contains(now.Schemas, name) })
	m.Create = slices.DeleteFunc(slices.Clone(m.Create), func(table schema.Table) bool { return isMade(table.Name) })
	m.Index = slices.DeleteFunc(slices.Clone(m.Index), func(index providers.NewIndex) bool { return isMade(index.Table) })
	m.Describe = slices.DeleteFunc(slices.Clone(m.Describe), func(text providers.Description) bool { return isMade(text.Table) })
	return m
}
