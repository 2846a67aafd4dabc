package engine

import (
	"context"

	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Options narrow or widen a plan. A saved plan keeps them.
type Options struct {
	Targets []string `json:"targets,omitempty"` // table.X or source.X
	// Tags keeps to the sources that have one of them. Exclude leaves addresses out, even if others depend on them.
	Tags    []string `json:"tags,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	NoDeps  bool     `json:"no_deps,omitempty"` // the chosen sources bring none along

	Replace      []string `json:"replace,omitempty"`      // table.X
	AllowDelete  []string `json:"allow_delete,omitempty"` // table.X
	Destroy      bool     `json:"destroy,omitempty"`
	AllowDestroy bool     `json:"allow_destroy,omitempty"`
	SchemaOnly   bool     `json:"schema_only,omitempty"`
	LoadOnly     bool     `json:"load_only,omitempty"`
	FullRefresh  bool     `json:"full_refresh,omitempty"`
	// Backfill reads the selected sources again, and empties nothing. From and To
	// imply it, and limit it to a range of the cursor that To is no part of.
	Backfill bool   `json:"backfill,omitempty"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	// AcceptChanges takes stored rows and cursors as they are, whatever they were read with.
	AcceptChanges bool `json:"accept_changes,omitempty"`
	// Shard, such as "0/4", keeps to that part of the control rows. It needs LoadOnly, and implies NoDeps.
	Shard string `json:"shard,omitempty"`
	// RetryFailed loads only the sources and control rows that failed or were not reached when they last ran.
	RetryFailed bool `json:"retry_failed,omitempty"`
}

// Plan is what an apply would do. It holds no secrets. Its JSON is a saved plan's.
type Plan struct {
	Options   Options        `json:"options"`
	Databases []DatabasePlan `json:"databases,omitempty"`
	Loads     []LoadPlan     `json:"loads,omitempty"`
	Disabled  []string       `json:"disabled,omitempty"` // the selected sources that have enabled = false
	Warnings  []string       `json:"warnings,omitempty"`
	// Errors, with those of each table, say why the plan cannot be applied.
	Errors []string `json:"errors,omitempty"`

	Inputs            map[string]string `json:"inputs,omitempty"`             // see config.Config.Inputs
	ConfigFingerprint string            `json:"config_fingerprint,omitempty"` // see config.Config.Fingerprint
	ConfigParts       map[string]string `json:"config_parts,omitempty"`       // see config.Config.Parts
}

// DatabasePlan is the schema changes of one database.
type DatabasePlan struct {
	Label       string               `json:"label,omitempty"`
	Provider    string               `json:"provider,omitempty"`
	Tables      []schema.TableChange `json:"tables,omitempty"`   // unchanged ones too
	Deferred    []string             `json:"deferred,omitempty"` // addresses of tables whose names are known after apply
	Moves       []Move               `json:"moves,omitempty"`
	Script      string               `json:"script,omitempty"`
	Setup       string               `json:"setup,omitempty"` // a script for decant's own tables, to run before Script
	Fingerprint string               `json:"fingerprint,omitempty"`
}

// Move is a source or table that takes over what is stored for its former address.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// LoadPlan is one source's load.
type LoadPlan struct {
	Source      string      `json:"source,omitempty"` // its address
	Summary     string      `json:"summary,omitempty"`
	ControlRows int         `json:"control_rows,omitempty"` // -1 when known after apply; 0 also without a control
	HasControl  bool        `json:"has_control,omitempty"`
	Tables      []TableLoad `json:"tables,omitempty"`  // none for an action
	After       []string    `json:"after,omitempty"`   // sources that load first
	Without     []string    `json:"without,omitempty"` // sources that it depends on, and that do not load
	Resume      []string    `json:"resume,omitempty"`  // where each control row resumes, as sentences
	Removals    []Removal   `json:"removals,omitempty"`
	Checks      []string    `json:"checks,omitempty"` // what each check's query can undo, as sentences
	// OfControlRows is how many all shards have together, of which ControlRows are this one's.
	OfControlRows int `json:"of_control_rows,omitempty"`
	// AtStake has an entry for each of Tables when the source gets a full refresh.
	AtStake []StoredRows `json:"at_stake,omitempty"`
	// Backfill is set when the source is read again, as an option or on_change asks.
	Backfill *Backfill    `json:"backfill,omitempty"`
	Behind   []BehindRows `json:"behind,omitempty"`
}

// Backfill is the range that a source reads again. The zero Backfill is everything.
type Backfill struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// BehindRows are the stored rows of a table block that were read with other settings than it has now.
type BehindRows struct {
	Address  string   `json:"address,omitempty"`
	Rows     int64    `json:"rows,omitempty"`
	Settings []string `json:"settings,omitempty"` // of "request", "records", "rows" and "key"
	Columns  []string `json:"columns,omitempty"`
	Accepted bool     `json:"accepted,omitempty"`
	// Mend is the command that mends them, unless the plan does or accepts them.
	Mend string `json:"mend,omitempty"`
}

// StoredRows is what the tables of one block held when a full refresh was planned.
type StoredRows struct {
	Address string `json:"address,omitempty"`
	Rows    int64  `json:"rows,omitempty"`
	// InPlace is set when rows that come again are kept, rather than deleted and inserted.
	InPlace bool `json:"in_place,omitempty"`
	// Partitioned is set when only the partitions of the control rows are replaced.
	Partitioned bool `json:"partitioned,omitempty"`
}

// Removal is what a load may remove from one table, and the guards that bound it.
type Removal struct {
	Address string `json:"address,omitempty"`
	// By has "replace", "full_refresh" or, for a child, "parent"; or else some of "delete_when", "where" and "on_missing".
	By           []string `json:"by,omitempty"`
	Marks        bool     `json:"marks,omitempty"` // rather than deletes
	Partitioned  bool     `json:"partitioned,omitempty"`
	InSweeps     bool     `json:"in_sweeps,omitempty"` // on_missing acts only then
	MinRows      int64    `json:"min_rows,omitempty"`
	MaxDeleted   string   `json:"max_deleted,omitempty"`
	DefaultLimit bool     `json:"default_limit,omitempty"` // MaxDeleted comes from on_missing
	Lifted       bool     `json:"lifted,omitempty"`        // by -allow-delete
}

// TableLoad is one table of a LoadPlan.
type TableLoad struct {
	Address string         `json:"address,omitempty"`
	Mode    providers.Mode `json:"mode,omitempty"`
}

func (p *Plan) tables() []schema.TableChange {
	var tables []schema.TableChange
	for _, db := range p.Databases {
		tables = append(tables, db.Tables...)
	}
	return tables
}

// Counts is how many tables the plan adds, changes and destroys.
func (p *Plan) Counts() (add, change, destroy int) { return reconcile.Count(p.tables()) }

// Moves lists those of all databases.
func (p *Plan) Moves() (moves []Move) {
	for _, db := range p.Databases {
		moves = append(moves, db.Moves...)
	}
	return moves
}

// Failed reports whether the plan or one of its tables has errors.
func (p *Plan) Failed() bool { return len(p.Errors)+len(reconcile.Errors(p.tables())) > 0 }

// Refusals lists the data losses that need -allow-destroy and do not have it.
// Such a plan can be shown and saved, but Apply refuses it.
func (p *Plan) Refusals() []string { return reconcile.Refusals(p.tables(), p.Options.AllowDestroy) }

// Plan reads the databases, writes nothing and calls no API. A plan that
// cannot be applied is returned all the same, to be shown: see Failed.
func (e *Engine) Plan(ctx context.Context, opts Options) (*Plan, error) {
	work, err := planning.Connect(ctx, e.open(), planning.Options(opts), true)
	if err != nil {
		return nil, err
	}
	if err := work.Plan(ctx); err != nil {
		return nil, err
	}
	e.adopted, e.planned = work.AdoptedTypes(), map[string]*planning.Source{}
	for _, source := range work.Sources {
		e.planned[source.Address()] = source
	}
	return describe(work), nil
}

func describe(work *planning.Work) *Plan {
	plan := &Plan{
		Options: Options(work.Options), Warnings: work.Warnings, Errors: work.Errors, Loads: each.Map(work.Loads, describeLoad),
		Disabled: work.Disabled(), Inputs: work.Config.Inputs, ConfigFingerprint: work.Config.Fingerprint, ConfigParts: work.Config.Parts,
	}
	for _, db := range work.Databases {
		plan.Databases = append(plan.Databases, DatabasePlan{
			Label: db.Declared.Label, Provider: db.Declared.Provider, Tables: db.Changes.Tables, Deferred: db.Deferred,
			Moves:  each.Map(db.Moves, func(move planning.Move) Move { return Move(move) }),
			Script: db.Changes.Script, Setup: db.Setup, Fingerprint: db.DB.Identity() + "/" + db.Changes.Fingerprint,
		})
	}
	return plan
}

func describeLoad(source *planning.Source) LoadPlan {
	plan := LoadPlan{Source: source.Address(), Summary: source.Summary, HasControl: source.Control != nil, After: source.After, Without: source.Without, Resume: source.Resume}
	if source.ControlRows == nil {
		plan.ControlRows = -1
	} else if plan.HasControl {
		plan.ControlRows = len(source.ControlRows.Rows)
	}
	if source.Share != nil {
		plan.OfControlRows = source.Share.Of
	}
	for _, table := range source.Tables {
		if !table.IsRejects {
			plan.Tables = append(plan.Tables, TableLoad{Address: table.Address(), Mode: source.Backfill.Mode(table, source.Refresh)})
		}
	}
	plan.Removals, plan.Checks = each.Map(source.Removals, func(removal planning.Removal) Removal { return Removal(removal) }), source.Checks
	plan.Backfill = (*Backfill)(source.Backfill)
	plan.Behind = each.Map(source.Behind, func(behind planning.BehindRows) BehindRows { return BehindRows(behind) })
	plan.AtStake = each.Map(source.AtStake, func(stored planning.StoredRows) StoredRows { return StoredRows(stored) })
	return plan
}
