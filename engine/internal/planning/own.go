package planning

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/internal/bookkeeping"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// ownTables is the work on the tables that decant keeps for itself.
type ownTables struct {
	home    schema.Name // of the checkpoints
	missing providers.Migration
	// first is set when missing is made before all else. Otherwise the first load that needs a table makes it.
	first bool
}

// findOwnTables looks for the table of checkpoints, and for others of its name.
func (p *Work) findOwnTables(ctx context.Context, work *Database) (err error) {
	_, canMove := work.DB.(checkpoint.Mover)
	if !canMove || !slices.ContainsFunc(work.sources, func(s *Source) bool { return checkpoint.UsesTable(s.Source) }) {
		return nil
	}
	home := work.DB.Resolve(schema.Name{Schema: work.Declared.OwnSchema, Table: bookkeeping.CheckpointTable})
	snapshot := work.Changes.Snapshot
	if snapshot.Tables == nil {
		snapshot, err = work.DB.Inspect(ctx, []schema.Name{home})
		if err != nil {
			return fmt.Errorf("reading the catalog: %w", err)
		}
	}
	same := func(a, b string) bool { return a == b || !snapshot.ExactNames && strings.EqualFold(a, b) }
	work.own = ownTables{home: home, missing: providers.Migration{Create: []schema.Table{bookkeeping.Checkpoints(home)}}}
	for _, name := range snapshot.Checkpoints {
		if same(name.String(), home.String()) {
			work.own.missing.Create = nil
		} else {
			work.checkpoints.Others = append(work.checkpoints.Others, &checkpoint.Elsewhere{Table: name})
		}
	}
	work.own.missing.Schemas = p.missingSchemas(work, snapshot, home)
	return nil
}

// missingSchemas has the schema of one of decant's own tables, unless that exists.
func (p *Work) missingSchemas(work *Database, snapshot *providers.Snapshot, table schema.Name) []string {
	isHome := func(name string) bool {
		return name == table.Schema || !snapshot.ExactNames && strings.EqualFold(name, table.Schema)
	}
	if table.Schema == "" || slices.ContainsFunc(snapshot.Schemas, isHome) {
		return nil
	}
	problem := fmt.Sprintf("%s: own_schema is %q, like the login, so creating it would make it the default schema of all tables. Choose another name.",
		work.Address(), table.Schema)
	if table.Schema == snapshot.NextDefault && !slices.Contains(p.Errors, problem) {
		p.Errors = append(p.Errors, problem)
	}
	return []string{table.Schema}
}

// creation shows the making of one of decant's own tables.
func creation(missing providers.Migration) (changes []schema.Change) {
	for _, name := range missing.Schemas {
		changes = append(changes, schema.Change{Action: schema.Create, Object: "schema", Name: name})
	}
	for _, c := range missing.Create[0].Columns {
		changes = append(changes, schema.Change{Action: schema.Create, Object: "column", Name: c.Name, To: words.Column(c)})
	}
	return changes
}

// planOwnTables shows the moves, and a table that own_schema asks for. Without that setting the table is no change.
func (p *Work) planOwnTables(work *Database) {
	own := &work.own
	change := schema.TableChange{Address: work.Address().String(), Name: own.home, Action: schema.NoChange}
	for _, other := range work.checkpoints.Others {
		if len(other.Moving) > 0 {
			owners := suggest.List(slices.Compact(other.Owners), "and")
			change.Notes = append(change.Notes, fmt.Sprintf("The checkpoints of %s move from %s to %s.", owners, other.Table, own.home))
		}
	}
	moves := len(change.Notes) > 0
	if len(own.missing.Create) > 0 && (moves || work.Declared.Checkpoints && !p.Options.Destroy) {
		work.Setup = work.DB.Script(own.missing) + work.Setup
		hasRivals := work.locker != nil && p.Options.loads() // whose commits would fail if two made it
		own.first = moves || work.Declared.OwnSchema != "" || hasRivals
	}
	if own.first && work.Declared.OwnSchema != "" {
		change.Action, change.Changes = schema.Create, creation(own.missing)
	}
	if moves || change.Action == schema.Create {
		work.Changes.Tables = append(work.Changes.Tables, change)
	}
}

// PrepareOwnTables puts the checkpoints where the run will look for them.
func (d *Database) PrepareOwnTables(ctx context.Context) error {
	d.checkpoints.Forget()
	if d.own.first {
		if err := d.Migrate(ctx, d.own.missing); err != nil {
			return err
		}
	}
	for _, other := range d.checkpoints.Others {
		if len(other.Moving) == 0 {
			continue
		}
		if err := d.DB.(checkpoint.Mover).MoveCheckpoints(ctx, other.Table, other.Moving); err != nil {
			return fmt.Errorf("moving the checkpoints from %s to %s: %w", other.Table, d.own.home, err)
		}
	}
	return nil
}
