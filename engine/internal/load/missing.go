package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file carries out on_missing. Missing keys go in the commit that brings the
// others, where that holds all the listings that could show them. Otherwise they
// go in a last commit, by the keys that the whole run has seen. So a key that
// moves from one control row to another never leaves the table.

// evidence is what a control row's listings have proved. The publisher alone touches it.
type evidence struct {
	readings uint8 // that were settled to their last window, of at most two
	changed  bool  // some answer was no 304
}

// scope is the stored rows of a table, or of one partition, and the control rows that answer for them.
type scope struct {
	table     *Table
	partition []schema.Value
	units     []*unit
}

// lack names a scope in which nothing counted as missing, by its first control row.
type lack struct {
	table *config.Table
	first *unit
}

// scopes divides units by what they answer for in a table block.
func (l *Layout) scopes(block int, units []*unit, run providers.Run) ([]*scope, error) {
	type name struct {
		table     *Table
		partition string
	}
	var all []*scope
	byName := map[name]*scope{}
	for _, u := range units {
		values, err := l.partition(l.source.Tables[block], u, run)
		if err != nil {
			return nil, err
		}
		id := name{u.tables[block], fmt.Sprintf("%#v", values)}
		if byName[id] == nil {
			byName[id] = &scope{table: id.table, partition: values}
			all = append(all, byName[id])
		}
		byName[id].units = append(byName[id].units, u)
	}
	return all, nil
}

// findsMissing reports whether on_missing acts on table in this run.
func (r *run) findsMissing(table *config.Table) bool {
	switch {
	case table.OnMissing == "" || r.FullRefresh: // which removes what is gone as a replace does
		return false
	case r.Source.Cursor != nil:
		return r.sweeps
	}
	return r.Sweep || !r.Source.OnlyNew
}

// provesMissing reports whether u's listings are to tell which keys are missing.
func (r *run) provesMissing(u *unit) bool {
	return slices.ContainsFunc(r.Source.Tables, r.findsMissing) && (r.Source.Cursor == nil || u.sweep != nil)
}

// settlesByPartition reports whether each of table's partitions loses its missing
// keys in a commit of its own, which all its control rows then share.
func (r *run) settlesByPartition(table *config.Table) bool {
	if !r.findsMissing(table) || r.Source.Cursor != nil || len(table.Partition) == 0 {
		return false
	}
	keysCanMove := slices.ContainsFunc(table.Partition, func(name string) bool { return !slices.Contains(table.Key, name) })
	return !keysCanMove
}

// settlesLast reports whether table loses its missing keys in a last commit.
func (r *run) settlesLast(table *config.Table) bool {
	return r.findsMissing(table) && !r.commitsOnce && !r.settlesByPartition(table)
}

// keepKeys counts the keys of rows as seen, though the rows are not loaded: their record was
// rejected, or the listing is read only for its keys. Nil stands for a key that cannot be read.
func (f *fetcher) keepKeys(block int, rows []providers.Row) error {
	table := f.part.unit.tables[block]
	switch {
	case rows == nil:
		f.lostKey = true
	case f.settlesLast(table.Declared):
		return f.seen.add(f.Spool, table, rows)
	case f.findsMissing(table.Declared):
		return cmp.Or(f.part.keysInto, &f.part.commit.seen).add(f.Spool, table, rows)
	}
	return nil
}

// distrust keeps u's listings from showing that any key is missing.
func (r *run) distrust(u *unit, reason string) {
	if reason == "" {
		return
	}
	if r.doubts == nil {
		r.doubts = map[*unit]string{}
	}
	r.doubts[u] = cmp.Or(r.doubts[u], reason)
}

// noteEvidence takes what c's parts prove. They have ended well.
func (r *run) noteEvidence(c *commit) {
	for _, p := range c.parts {
		r.distrust(p.unit, p.unproven)
		p.unit.evidence.changed = p.unit.evidence.changed || p.ignoredStatus != http.StatusNotModified
		if r.isReadingAgain && p.ignoredStatus != 0 && p.ignoredStatus != http.StatusNotModified {
			p.unit.sweep.ignoredAgain = p.ignoredStatus
		}
		if p.unit.sweep != nil {
			r.noteWindow(p)
		}
		if p.mayHaveSlipped {
			r.unconfirmed[p.unit] = append(r.unconfirmed[p.unit], rereading{slice: p.slice})
		}
		if p.last {
			p.unit.evidence.readings++
		}
	}
}

// listedIn gives the targets whose missing keys go in c.
func (r *run) listedIn(c *commit) (map[int]providers.Listing, error) {
	var listed map[int]providers.Listing
	for block, declared := range r.Source.Tables {
		if !r.findsMissing(declared) || r.settlesLast(declared) {
			continue
		}
		listings, err := r.listings(block, c.group, &c.seen)
		if err != nil {
			return nil, err
		}
		for table, listing := range listings {
			if listed == nil {
				listed = map[int]providers.Listing{}
			}
			listed[slices.Index(c.tables, table)] = listing
		}
	}
	return listed, nil
}

// listings returns the evidence that units give for the tables of a block.
func (r *run) listings(block int, units []*unit, seen *seenKeys) (map[*Table]providers.Listing, error) {
	scopes, err := r.Layout.scopes(block, units, r.Run)
	if err != nil {
		return nil, err
	}
	listings := map[*Table]providers.Listing{}
	for _, s := range scopes {
		if !r.isProven(s) {
			leaveUnswept(s.units)
			continue
		}
		listing := listings[s.table]
		listing.Tentative = listing.Tentative || slices.ContainsFunc(s.units, r.isUnconfirmed)
		if s.partition != nil {
			listing.Partitions = append(listing.Partitions, s.partition)
		}
		listings[s.table] = listing
	}
	for table, listing := range listings {
		listing.Seen, err = seen.replay(r.Spool, table)
		if column := table.Declared.CursorColumn; err == nil && column != nil {
			listing.Column = column.Name
			listing.After, err = r.cursor.InitialIn(column)
		}
		if err != nil {
			return nil, err
		}
		listings[table] = listing
	}
	return listings, nil
}

// isProven reports whether every control row of s was listed completely, and notes why if not.
func (r *run) isProven(s *scope) bool {
	if slices.ContainsFunc(s.units, func(u *unit) bool { return u.unchanged || !r.provesMissing(u) }) {
		return false // it was not requested, or its sweep is not due
	}
	for _, u := range s.units {
		reason := r.lackOf(u)
		if reason == "" {
			continue
		}
		isUnchanged := !slices.ContainsFunc(s.units, func(u *unit) bool { return u.evidence.changed || !u.wasRead() })
		if !isUnchanged {
			r.lacks[lack{s.table.Declared, s.units[0]}] = r.inRow(u, reason)
		}
		return false
	}
	return true
}

// lackOf says why u's listings show no key to be missing, or is empty.
func (r *run) lackOf(u *unit) string {
	switch {
	case !u.wasRead():
		return "it was not loaded"
	case u.hasEmptyWindows() && u.sweep.empty.answered == nil:
		return "every window got " + nameIgnored(u.sweep.empty.status)
	}
	return r.doubts[u]
}

// wasRead reports whether all of u's listings have been published, or are being.
func (u *unit) wasRead() bool {
	readings := uint8(1)
	if u.readsAgain() {
		readings++
	}
	return u.evidence.readings >= readings && !u.halted.Load()
}

// removeMissing makes the last commits, one for each table that waits for one.
func (r *run) removeMissing(ctx context.Context) error {
	var failures []error
	for block, declared := range r.Source.Tables {
		switch {
		case !r.settlesLast(declared):
			continue
		case r.stopping():
			// A control row that was not reached may have the keys that another has lost.
			r.warnOfLack(declared, "", "the load did not finish")
			leaveUnswept(r.Layout.units)
			continue
		case r.Layout.isRetry:
			r.warnOfLack(declared, "", "-retry-failed requests only some control rows")
			leaveUnswept(r.Layout.units)
			continue
		}
		listings, err := r.listings(block, r.Layout.units, &r.seen)
		if err != nil {
			return err
		}
		for _, table := range r.Layout.Tables {
			listing, isListed := listings[table]
			if !isListed || len(failures) > 0 && (!r.Source.ContinueOnError || ctx.Err() != nil) {
				continue
			}
			err := r.commitListing(ctx, table, listing)
			if errors.Is(err, providers.ErrTentative) {
				err = r.commitConfirmed(ctx, block, table)
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("the records were loaded, but the last commit, which removes missing keys, failed: %w", err))
			}
		}
	}
	return errors.Join(failures...)
}

// commitListing is a commit without rows, for root and its descendants.
func (r *run) commitListing(ctx context.Context, root *Table, listing providers.Listing) error {
	family := []*Table{root}
	targets := []providers.Target{r.target(root, 0)}
	targets[0].Partition, targets[0].Partitions = root.Declared.Partition, listing.Partitions
	for _, table := range r.Layout.Tables {
		if parent := slices.Index(family, table.parent); parent >= 0 {
			family, targets = append(family, table), append(targets, r.target(table, parent))
		}
	}
	c := &commit{tables: family}
	r.guard(c, targets)
	rows := OnlyCheckpoints{Rows: make([]int64, len(targets)), Listed: map[int]providers.Listing{0: listing}}
	counts, err := r.Database.Load(ctx, providers.Load{Targets: targets, Rows: rows, Shared: r.Shared, Warn: r.Warn})
	if err != nil {
		return err
	}
	r.recordLosses(c)
	if counts[0].Deleted+counts[0].Marked > 0 {
		r.warnOfNoNews(root)
		r.warnOfEmptyWindows(root)
	}
	for i, table := range family {
		r.counts[table] = r.counts[table].Plus(counts[i])
	}
	return nil
}

// warnOfLacks says why on_missing did not act, once for each table block.
func (r *run) warnOfLacks() {
	for _, table := range r.Source.Tables {
		if !r.findsMissing(table) {
			continue
		}
		var reasons []string
		for _, u := range r.Layout.units {
			if reason, lacks := r.lacks[lack{table, u}]; lacks {
				reasons = append(reasons, reason)
			}
		}
		isWhole := len(table.Partition) == 0 && !table.NameUsesEach
		switch {
		case isWhole && len(r.Layout.units) == 0:
			r.warnOfLack(table, "", "there are no control rows")
		case len(reasons) == 0:
		case isWhole:
			r.warnOfLack(table, "", reasons[0])
		case len(reasons) == 1:
			r.warnOfLack(table, " in one "+scopeName(table), reasons[0])
		default:
			r.warnOfLack(table, fmt.Sprintf(" in %d %ss", len(reasons), scopeName(table)), "the first is "+reasons[0])
		}
	}
}

func scopeName(table *config.Table) string {
	if len(table.Partition) == 0 {
		return "table"
	}
	return "partition"
}

func (r *run) warnOfLack(table *config.Table, where, reason string) {
	text := fmt.Sprintf("%s: no key counts as missing%s, for lack of a complete listing: %s", table.Address(), where, reason)
	if r.sweeps && !r.Sweep {
		text += ". The next run sweeps again"
	}
	r.Warn(text)
}
