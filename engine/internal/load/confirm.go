package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/decant/decant/engine/internal/cursor"
)

// Where pages are counted, a record that leaves a page already read pulls another across that
// page's edge, unseen and perhaps without any sign. So if such a listing lacks a stored key, it is
// read a second time, for its keys alone, and only a key that both readings lack is missing.

// rereading is a listing that waits for that. So does an empty window of a sweep.
type rereading struct {
	slice      cursor.Slice
	mayBeEmpty bool
}

func (r *run) keysPart(u *unit, again rereading, seen *seenKeys) *part {
	p := &part{unit: u, slice: again.slice, mayBeEmpty: again.mayBeEmpty, keysInto: seen, preSQL: func() error { return nil }}
	r.newCommit([]*unit{u}, p) // which stays empty
	return p
}

func (r *run) isUnconfirmed(u *unit) bool { return len(r.unconfirmed[u]) > 0 }

func (p *part) confirms() bool { return p.keysInto != nil }

// confirm reads the unconfirmed listings of units again, and adds their keys to seen.
func (r *run) confirm(ctx context.Context, units []*unit, seen *seenKeys) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var reading sync.WaitGroup
	var doubts sync.Map // by unit
	isEvidence := func(u *unit, result outcome, err error) bool {
		switch {
		case err != nil:
			stop(errors.New(r.inRow(u, err.Error())))
		case result.unproven == "":
			return true
		case r.Source.ChangedColumn() != "": // the commit would remember the control row as done
			stop(errors.New(r.inRow(u, result.unproven)))
		default:
			doubts.Store(u, result.unproven)
		}
		return false
	}
	for _, u := range units {
		if r.lackOf(u) != "" || !r.isUnconfirmed(u) {
			continue // it shows nothing to be missing
		}
		if u.hasEmptyWindows() {
			result, err := r.testForOutage(ctx, u, seen)
			if !isEvidence(u, result, err) {
				continue
			}
		}
		for _, again := range r.unconfirmed[u] {
			p := r.keysPart(u, again, seen)
			r.workers <- struct{}{}
			reading.Go(func() {
				defer func() { <-r.workers }()
				result, err := r.fetch(ctx, p)
				isEvidence(u, result, err)
			})
		}
	}
	reading.Wait()
	if err := context.Cause(ctx); err != nil {
		return fmt.Errorf("stored keys were not listed, and the second reading that must confirm that failed: %w", err)
	}
	for _, u := range units {
		delete(r.unconfirmed, u)
		if doubt, found := doubts.Load(u); found {
			r.distrust(u, fmt.Sprint("in the second reading, ", doubt))
		}
	}
	return nil
}

// commitConfirmed is the last commit for table, once its listing has been found to lack keys.
func (r *run) commitConfirmed(ctx context.Context, block int, table *Table) error {
	units := slices.DeleteFunc(slices.Clone(r.Layout.units), func(u *unit) bool { return u.tables[block] != table })
	if err := r.confirm(ctx, units, &r.seen); err != nil {
		return err
	}
	listings, err := r.listings(block, units, &r.seen)
	listing, isListed := listings[table]
	if err != nil || !isListed {
		return err
	}
	return r.commitListing(ctx, table, listing)
}
