package planning

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/internal/words"
)

// This file plans the load of one source: its control rows, and where each of them resumes.

// layOut reads the control rows, unless this run may yet change them, and names the tables.
func (p *Work) layOut(ctx context.Context, source *Source) (err error) {
	inPlan := func(first *config.Source) bool { return p.selection.addresses[first.Address()] }
	loadedFirst := source.ControlDB != nil && slices.ContainsFunc(source.DependsOn, inPlan) && p.loads(source.Source)
	isUnused := hasControlQuery(source.Source) && source.ControlDB == nil
	if !p.Options.Destroy && !loadedFirst && !isUnused {
		source.ControlRows, source.controlErr = load.ReadControl(ctx, source.Control, source.ControlDB, p.Run, p.Secrets)
	}
	if source.controlErr != nil {
		source.ControlRows = nil
	}
	source.Layout, err = load.NewLayout(source.Source, source.ControlRows, source.DB, p.Secrets)
	if err != nil {
		return err
	}
	return p.takeShare(source)
}

func (p *Work) planLoad(ctx context.Context, source *Source) (err error) {
	if err := checkpoint.FindFillings(ctx, p.Project, source.Source, source.Layout, source.Into.checkpoints); err != nil {
		return err
	}
	if project.IsIncremental(source.Source) {
		layout := source.Layout
		if source.ControlRows == nil {
			layout = nil
		}
		source.Checkpoints, err = checkpoint.Read(ctx, p.Project, source.Source, layout, source.Into.checkpoints)
		if err != nil {
			return err
		}
		source.Checkpoints.NoteCreated(source.Layout, source.Into.indexed)
	}
	if p.Options.Destroy {
		return nil
	}
	if source.controlErr != nil {
		if add, change, _ := reconcile.Count(p.changes()); add+change == 0 && p.loads(source.Source) {
			return source.controlErr
		}
		p.warn("%s: its control rows are known after apply, if the changes above mend this: %v",
			source.Address(), source.controlErr)
	}
	if err := p.planRereading(ctx, source); err != nil {
		return err
	}
	p.warnOfSplitFamilies(source)
	if source.Checkpoints != nil {
		source.Resume, err = p.resume(ctx, source)
		if err != nil {
			return err
		}
	}
	if err := p.planShare(ctx, source); err != nil {
		return err
	}
	if !p.loads(source.Source) || p.Options.RetryFailed && !p.planRetry(source) {
		return nil
	}
	if err := source.checkMirror(); err != nil {
		return err
	}
	if err := p.describeStoredRows(ctx, source); err != nil {
		return err
	}
	if err := p.foreseeLoad(source); err != nil {
		return err
	}
	source.Removals = p.removals(source)
	p.Loads = append(p.Loads, source)
	return nil
}

// resume says where each control row resumes, or why the source cannot.
func (p *Work) resume(ctx context.Context, source *Source) ([]string, error) {
	if !source.Refresh {
		if err := source.Checkpoints.Refusal(); err != nil {
			return nil, err
		}
		if !source.Checkpoints.Advanced() {
			if err := p.suggestMove(ctx, source); err != nil {
				return nil, err
			}
			p.warnOfSecondStart(ctx, source)
		}
	}
	if source.ControlRows == nil && source.Cursor == nil && !source.OnlyNew {
		return nil, nil
	}
	if source.ControlRows == nil {
		return []string{"where it resumes is known after apply"}, nil
	}
	if source.Backfill != nil {
		return source.Layout.BackfillStarts(source.Backfill, source.StartsFrom(), p.Run.StartedAt)
	}
	return source.Layout.Resume(source.StartsFrom(), p.Run.StartedAt)
}

// StartsFrom returns the checkpoints that the load of an incremental source begins with.
func (s *Source) StartsFrom() map[string]string {
	if s.Refresh {
		return nil
	}
	if s.Share != nil {
		return s.Share.Checkpoints(s.Checkpoints.Values)
	}
	return s.Checkpoints.Values
}

// foreseeLoad says which control rows source requests, and what each of its check queries can undo.
func (p *Work) foreseeLoad(source *Source) (err error) {
	var outlook load.Outlook
	if source.ControlRows != nil {
		job := load.Job{Source: source.Source, Database: source.DB, Layout: source.Layout, Run: p.Run, Secrets: p.Secrets, FullRefresh: source.Refresh, Owed: source.Debt.Rows}
		if source.Checkpoints != nil {
			job.Checkpoints, job.Backfill, job.Sweep = source.StartsFrom(), source.Backfill, source.Backfill.IsWhole()
		}
		outlook, err = load.Foresee(job)
	}
	if outlook.Retry != "" {
		source.Resume = append(source.Resume, outlook.Retry)
	} else if owed := len(source.Debt.Rows); owed > 0 {
		source.Resume = append(source.Resume, "retries "+words.Count(owed, "control row"))
	} else if outlook.Changed != "" {
		source.Resume = append(source.Resume, outlook.Changed)
	} else if column := source.ChangedColumn(); column != "" && source.Backfill == nil && !source.Refresh {
		source.Resume = append(source.Resume, fmt.Sprintf("requests the control rows that are new or whose %s has changed", column))
	}
	for _, table := range source.Tables {
		for _, check := range table.Checks {
			effect := "can undo the commit"
			switch {
			case check.Query == nil:
				continue
			case check.Warns:
				effect = "only warns"
			case source.ControlRows == nil:
				effect = "undoes nothing, unless it uses a control column or the source commits only once"
			case slices.Contains(outlook.Late, check):
				effect = "runs after the source's last commit, so it undoes nothing"
			}
			source.Checks = append(source.Checks, fmt.Sprintf("the check %q of %s %s", check.Name, table.Address(), effect))
		}
	}
	return err
}
