package planning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/shard"
)

// This file is -shard: which part of the plan is this run's, and what cannot be divided.

// readShard also sets the options that a shard implies.
func (o *Options) readShard() (shard.Shard, error) {
	s, err := shard.Parse(o.Shard)
	switch {
	case err != nil || !s.IsSet():
		return s, err
	case !o.LoadOnly:
		return s, errors.New("-shard needs -load-only, since shards that run side by side cannot change tables. Add it, and first run decant apply -schema-only")
	case o.FullRefresh || o.AcceptChanges:
		return s, errors.New("-full-refresh and -accept-changes act on all control rows at once, so they cannot be sharded. Leave out -shard")
	case o.Backfill && !o.hasRange():
		return s, errors.New("no shard could tell when a -backfill has finished. Leave out -shard, or read a range again with -from and -to")
	}
	o.Shard, o.NoDeps = s.String(), true
	return s, nil
}

// divide leaves out the sources that go whole to another shard. It looks
// at all of them first, so that every shard refuses what one does.
func (p *Work) divide() error {
	if !p.Shard.IsSet() {
		return nil
	}
	s := p.selection
	var refusals []error
	firsts := p.selectedFirsts()
	for _, source := range s.Sources {
		if reason := cannotShard(source, firsts[source.Address()]); reason != "" {
			refusals = append(refusals, errors.New(refusal(source, reason)))
		}
	}
	isElsewhere := func(source *config.Source) bool { return source.Control == nil && !p.Shard.Owns(source.Address()) }
	s.Sources = slices.DeleteFunc(slices.Clone(s.Sources), isElsewhere)
	// Tables without a block are left to the run that changes the schema, whose state knows better.
	s.isWhole, s.formerHistories = false, nil
	s.indexAddresses()
	maps.DeleteFunc(s.targets, func(target string, _ bool) bool { return !s.addresses[target] })
	return errors.Join(refusals...)
}

func refusal(source *config.Source, reason string) string {
	return fmt.Sprintf("%s cannot be sharded: %s. Or load it without -shard, and give the shards -exclude=%s", source.Address(), reason, address.Argument(source.Address()))
}

// selectedFirsts has, by a source's address, a selected source that it waits for, directly or through others.
func (p *Work) selectedFirsts() map[string]string {
	firsts := map[string]string{}
	for _, source := range p.Config.Sources {
		for _, first := range source.DependsOn {
			if p.selection.addresses[first.Address()] {
				firsts[source.Address()] = first.Address()
			} else if firsts[source.Address()] == "" {
				firsts[source.Address()] = firsts[first.Address()]
			}
		}
	}
	return firsts
}

// cannotShard has the reasons that need no control rows.
func cannotShard(source *config.Source, first string) string {
	switch {
	case first != "":
		return fmt.Sprintf("it depends on %s, and shards do not wait for each other. Load the two in steps of their own, the first with -target=%s", first, address.Argument(first))
	case !source.Database.Checkpoints:
		return fmt.Sprintf("%s has checkpoints = false, and a cursor in one shard's state file is lost to the others. Remove that setting", address.Database.Named(source.Database.Label))
	case source.HTTP != nil && auth.TraitsOf(source.HTTP.Auth).Rotates:
		return fmt.Sprintf("%s has a refresh token that may be single-use, which one shard would spend for all. Use a grant without one, such as client_credentials", source.HTTP.Auth.Address())
	}
	return ""
}

// takeShare narrows source, which has been laid out whole, to the shard's control rows.
func (p *Work) takeShare(source *Source) (err error) {
	if !p.Shard.IsSet() || source.Control == nil || source.ControlRows == nil {
		return nil
	}
	source.Share, err = source.Layout.ShareOf(p.Shard)
	if err != nil {
		return err
	}
	source.ControlRows = source.Share.Control
	source.Layout, err = load.NewLayout(source.Source, source.ControlRows, source.DB, p.Secrets)
	return err
}

// planShare refuses what would have to see the control rows of other shards.
func (p *Work) planShare(ctx context.Context, source *Source) error {
	if source.Share == nil {
		return nil
	}
	reasons, err := load.NeedsAllRows(load.Job{Source: source.Source, Database: source.DB, Layout: source.Layout, Run: p.Run})
	if err != nil {
		return err
	}
	if source.Backfill.IsWhole() {
		reasons = append(reasons, `on_change = "backfill" has it read again, and no shard could tell when that has finished. Apply it once without -shard`)
	}
	filling, err := checkpoint.ReadFilling(ctx, p.Project, source.Source, source.DB, nil)
	if err != nil {
		return err
	}
	for _, table := range source.Tables {
		if filling != nil && slices.ContainsFunc(table.Columns, func(c *config.Column) bool { return filling.Unfilled[c] }) {
			reasons = append(reasons, fmt.Sprintf("the history of %s waits for one load to fill a new column in all rows. Apply it once without -shard", table.Address()))
		}
	}
	for _, reason := range reasons {
		p.Errors = append(p.Errors, refusal(source.Source, reason))
	}
	if source.Checkpoints == nil || len(reasons) > 0 {
		return nil
	}
	return source.Checkpoints.Share()
}

// refuseOwnMoves keeps several shards from moving the same checkpoints.
func (p *Work) refuseOwnMoves(work *Database) {
	moves := func(other *checkpoint.Elsewhere) bool { return len(other.Moving) > 0 }
	if p.Shard.IsSet() && slices.ContainsFunc(work.checkpoints.Others, moves) {
		p.Errors = append(p.Errors, fmt.Sprintf("%s has cursors to move to %s, which a shard cannot do for the others. First run decant apply -schema-only.", work.Address(), work.own.home))
	}
}
