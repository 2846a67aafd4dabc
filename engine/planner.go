package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/state"
)

// planning is a Plan with what it takes to carry it out.
type planning struct {
	*Plan
	scope     *scope
	run       providers.Run
	databases []*databaseWork
	sources   []*sourceWork
}

type databaseWork struct {
	declared *config.Database
	db       providers.Database
	result   *reconcile.Result
	kept     []state.Table // remembered, and outside the plan
}

type sourceWork struct {
	*config.Source
	db        providers.Database
	controlDB providers.Database
	refresh   bool // -full-refresh applies to it
	// control is nil when its rows are known only after apply.
	control    *load.Control
	controlErr error
	layout     *load.Layout
	stream     *stream // of an incremental source
}

func newRun() providers.Run {
	return providers.Run{ID: uuid.NewString(), StartedAt: time.Now().UTC()}
}

// Plan reads the databases, writes nothing and calls no API. A plan that
// cannot be applied is returned all the same, to be shown: see Failed.
func (e *Engine) Plan(ctx context.Context, opts Options) (*Plan, error) {
	p, err := e.connect(ctx, opts, true)
	if err != nil {
		return nil, err
	}
	if err := e.plan(ctx, p); err != nil {
		return nil, err
	}
	return p.Plan, nil
}

// connect opens the databases that the sources in scope, or the state, have tables in.
func (e *Engine) connect(ctx context.Context, opts Options, readOnly bool) (*planning, error) {
	scope, err := e.newScope(opts)
	if err != nil {
		return nil, err
	}
	p := &planning{scope: scope, run: newRun(), Plan: &Plan{
		Options: opts, Warnings: scope.warnings, Inputs: e.Config.Inputs, ConfigFingerprint: e.Config.Fingerprint,
	}}
	for _, declared := range e.Config.Databases {
		if !e.isInScope(declared, scope) {
			continue
		}
		db, err := e.database(ctx, declared, readOnly)
		if err != nil {
			return nil, err
		}
		if p.workOn(db) != nil {
			continue
		}
		for _, other := range p.databases {
			if other.db.Identity() == db.Identity() {
				return nil, fmt.Errorf("database.%s and database.%s are the same database under different URLs: give both the same url, or its sources one of them",
					other.declared.Label, declared.Label)
			}
		}
		p.databases = append(p.databases, &databaseWork{declared: declared, db: db})
	}
	for _, source := range scope.sources {
		work := &sourceWork{Source: source, refresh: opts.FullRefresh && scope.names(source)}
		if work.db, err = e.database(ctx, source.Database, readOnly); err != nil {
			return nil, err
		}
		if control := source.Control; control != nil && control.Query != nil && !opts.Destroy {
			if work.controlDB, err = e.database(ctx, control.Database, readOnly || control.Database != source.Database); err != nil {
				return nil, err
			}
		}
		p.sources = append(p.sources, work)
	}
	return p, nil
}

func (e *Engine) isInScope(declared *config.Database, scope *scope) bool {
	if slices.ContainsFunc(scope.sources, func(source *config.Source) bool { return source.Database == declared }) {
		return true
	}
	return slices.ContainsFunc(e.State.Databases, func(remembered *state.Database) bool {
		return (remembered.Label == declared.Label || len(e.Config.Databases) == 1) &&
			slices.ContainsFunc(remembered.Tables, func(table state.Table) bool { return scope.covers(table.Address) })
	})
}

func (e *Engine) plan(ctx context.Context, p *planning) error {
	for _, source := range p.sources {
		if err := e.layOut(ctx, p, source); err != nil {
			p.Errors = append(p.Errors, fmt.Sprintf("%s: %v", source.Address(), err))
			if source.layout, err = load.NewLayout(source.Source, nil, source.db, e.Secrets); err != nil {
				return err
			}
			source.control = nil
		}
	}
	for _, work := range p.databases {
		if err := e.planDatabase(ctx, p, work); err != nil {
			return fmt.Errorf("database.%s: %w", work.declared.Label, err)
		}
	}
	for _, source := range p.sources {
		if err := e.planLoad(ctx, p, source); err != nil {
			p.Errors = append(p.Errors, fmt.Sprintf("%s: %v", source.Address(), err))
		}
	}
	if add, change, destroy := p.Counts(); p.Options.LoadOnly && add+change+destroy > 0 {
		p.Errors = append(p.Errors, "-load-only was given, and the tables have changes pending. Apply those first, or leave the flag out.")
	}
	for i := range p.Errors {
		p.Errors[i] = e.Secrets.Scrub(p.Errors[i])
	}
	for i := range p.Warnings {
		p.Warnings[i] = e.Secrets.Scrub(p.Warnings[i])
	}
	return context.Cause(ctx)
}

// layOut reads the control rows, unless this run may yet change them, and names the tables.
func (e *Engine) layOut(ctx context.Context, p *planning, source *sourceWork) (err error) {
	loadedFirst := source.controlDB != nil && len(p.before(source)) > 0 && !p.Options.SchemaOnly
	if !p.Options.Destroy && !loadedFirst {
		source.control, source.controlErr = load.ReadControl(ctx, source.Control, source.controlDB, p.run, e.Secrets)
	}
	if source.controlErr != nil {
		source.control = nil
	}
	source.layout, err = load.NewLayout(source.Source, source.control, source.db, e.Secrets)
	return err
}

func (e *Engine) planLoad(ctx context.Context, p *planning, source *sourceWork) (err error) {
	if isIncremental(source.Source) {
		if source.stream, err = e.readStream(ctx, source.Source, source.db); err != nil {
			return err
		}
		source.stream.noteCreated(source.layout, p.workOn(source.db).result.Tables)
	}
	if p.Options.Destroy {
		return nil
	}
	if source.controlErr != nil {
		if add, change, _ := p.Counts(); add+change == 0 && !p.Options.SchemaOnly {
			return source.controlErr
		}
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s: its control rows are known after apply, if the changes above mend this: %v",
			source.Address(), source.controlErr))
	}
	p.warnOfSplitFamilies(source)
	plan := p.describeLoad(source)
	if s := source.stream; s != nil {
		values := s.values
		if source.refresh {
			values = nil
		} else if err := s.refusal(); err != nil {
			return err
		} else if len(values) == 0 {
			p.warnOfSecondStart(ctx, source)
		}
		if plan.Resume = []string{"where it resumes is known after apply"}; source.control != nil {
			if plan.Resume, err = source.layout.Resume(values, p.run.StartedAt); err != nil {
				return err
			}
		}
	}
	if p.Options.SchemaOnly {
		return nil
	}
	if err := p.describeStoredRows(ctx, source, &plan); err != nil {
		return err
	}
	p.Loads = append(p.Loads, plan)
	return nil
}

func (p *planning) describeLoad(source *sourceWork) LoadPlan {
	plan := LoadPlan{Source: source.Address(), Summary: source.Summary, HasControl: source.Control != nil, After: p.before(source)}
	if source.control == nil {
		plan.ControlRows = -1
	} else if plan.HasControl {
		plan.ControlRows = len(source.control.Rows)
	}
	for _, table := range source.Tables {
		if !table.IsRejects {
			plan.Tables = append(plan.Tables, TableLoad{Address: table.Address(), Mode: load.Mode(table, source.refresh)})
		}
	}
	return plan
}

// before lists the addresses of the sources in the plan that source depends on.
func (p *planning) before(source *sourceWork) (addresses []string) {
	for _, first := range source.DependsOn {
		if p.scope.addresses[first.Address()] {
			addresses = append(addresses, first.Address())
		}
	}
	return addresses
}

// workOn is nil for a database outside the plan.
func (p *planning) workOn(db providers.Database) *databaseWork {
	for _, work := range p.databases {
		if work.db == db {
			return work
		}
	}
	return nil
}
