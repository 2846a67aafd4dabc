package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
)

// BehindRows has the fields of engine.BehindRows.
type BehindRows struct {
	Address           string
	Rows              int64
	Settings, Columns []string
	Accepted          bool
	Mend              string
}

func (o Options) hasRange() bool { return o.From != "" || o.To != "" }

// checkRereading refuses the options that contradict each other.
func (o Options) checkRereading() error {
	backfills := o.Backfill || o.hasRange()
	if o.FullRefresh && backfills || o.AcceptChanges && (backfills || o.FullRefresh) || o.Destroy && (backfills || o.AcceptChanges) {
		return errors.New("a backfill, a full refresh, accepting changes and destroying exclude each other")
	}
	return nil
}

// planRereading decides whether source is backfilled, and finds what stays behind the configuration.
func (p *Work) planRereading(ctx context.Context, source *Source) (err error) {
	isNamed := p.selection.names(source.Source)
	if isNamed && !source.Disabled && (p.Options.Backfill || p.Options.hasRange()) {
		if err := p.askedBackfill(source); err != nil {
			return err
		}
	}
	if source.Refresh || !project.IsIncremental(source.Source) {
		return nil
	}
	source.accepts = isNamed && p.Options.AcceptChanges
	source.Behind, err = countBehind(ctx, source)
	if err != nil {
		return err
	}
	if err := source.FollowEdits(); err != nil {
		return err
	}
	p.warnOfBehind(source)
	return nil
}

// FollowEdits readies the checkpoints for what the run does about edits of the
// configuration. It is called again once the control rows have named their tables.
func (s *Source) FollowEdits() error {
	if s.Refresh {
		return nil
	}
	if s.accepts {
		return s.Checkpoints.Accept()
	}
	if s.Backfill == nil && s.BackfillOnChange && s.Checkpoints.WantsBackfill() {
		s.Backfill = new(load.Backfill)
	}
	if s.Backfill != nil {
		s.Checkpoints.Backfill(s.Backfill.IsWhole())
	}
	return nil
}

// askedBackfill applies -backfill, -from and -to to source.
func (p *Work) askedBackfill(source *Source) error {
	if p.Options.hasRange() {
		// Without -target, a range passes over the sources that are read whole anyway.
		if len(p.Options.Targets) == 0 && !project.IsIncremental(source.Source) && slices.ContainsFunc(p.Sources, (*Source).hasOrder) {
			return nil
		}
		if err := p.checkRange(source); err != nil {
			return err
		}
	}
	if table := advice.Keyless(source.Source); table != nil {
		return fmt.Errorf("a backfill needs keys, and %s has none, so it would get its records twice. Give it a key, leave the source out with -target, or use %s",
			table.Address(), advice.Reread(source.Source, advice.Fill))
	}
	// An action is not sent again, and a source that is read whole anyway differs only in an append.
	appends := func(table *config.Table) bool { return !table.IsRejects && table.Mode == providers.Append }
	if len(source.Tables) > 0 && project.IsIncremental(source.Source) || slices.ContainsFunc(source.Tables, appends) {
		source.Backfill = &load.Backfill{From: p.Options.From, To: p.Options.To}
	}
	return nil
}

func (s *Source) hasOrder() bool {
	return s.Cursor != nil && (s.Cursor.Type == cursor.Timestamp || s.Cursor.Type == cursor.Number)
}

func (p *Work) checkRange(source *Source) error {
	if !source.hasOrder() {
		return errors.New("-from and -to need a cursor of type timestamp or number. Leave the source out with -target, or read all of it without them")
	}
	rules, err := cursor.New(source.Cursor)
	if err != nil {
		return err
	}
	if _, err := rules.Within(p.Options.From, p.Options.To, "", p.Run.StartedAt); err != nil || p.Options.To == "" {
		return err
	}
	if err := advice.RefuseEnd(source.Source); err != nil {
		return err
	}
	p.warn("%s: a record that was deleted after %s can come with this range, and its key then returns.", source.Address(), p.Options.To)
	return nil
}

// countBehind counts the stored rows that are behind. An empty table's columns cannot be.
func countBehind(ctx context.Context, source *Source) (behind []BehindRows, err error) {
	for _, lag := range source.Checkpoints.Lags() {
		rows, err := source.countStored(ctx, lag.Table)
		if err != nil {
			return nil, err
		}
		isEmpty := rows == 0 && !lag.Table.NameUsesEach && lag.Table.Rejects == nil // else its records may be among the rejects
		if isEmpty && len(lag.Settings) == 0 {
			source.Checkpoints.AcceptColumns(lag.Table)
			continue
		}
		behind = append(behind, BehindRows{Address: lag.Table.Address(), Rows: rows, Settings: lag.Settings, Columns: lag.Columns})
	}
	return behind, nil
}

// warnOfBehind warns of what this run leaves behind, unless the plan fails over it.
func (p *Work) warnOfBehind(source *Source) {
	if source.Checkpoints.Refusal() != nil {
		return
	}
	need := source.Checkpoints.Need()
	isMended := source.Backfill.IsWhole() && p.loads(source.Source) && need == advice.Fill
	flags, caution := advice.Choose(source.Source, need)
	remind := func(problem string) {
		warning := fmt.Sprintf("%s. To mend that, run decant apply %s%s. To leave the rows as they are, run decant apply -accept-changes %s.",
			problem, flags, caution, advice.Target(source.Source))
		p.Warnings, source.Reminders = append(p.Warnings, warning), append(source.Reminders, warning)
	}
	for i := range source.Behind {
		behind := &source.Behind[i]
		behind.Accepted = source.accepts
		if behind.Accepted || isMended {
			continue
		}
		behind.Mend = "decant apply " + flags
		remind(words.Behind(behind.Address, behind.Rows, behind.Settings, behind.Columns))
	}
	if source.Checkpoints.HasUnfinishedBackfill() && !isMended && len(source.Reminders) == 0 {
		remind(source.Address() + ": a backfill has not finished, so rows may hold the older versions that its first windows gave")
	}
}
