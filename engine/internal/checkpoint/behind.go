package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/handover"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Lag is what the stored rows of one table were read with, and is no longer configured.
type Lag struct {
	Table    *config.Table
	Settings []string // of "request", "records", "rows" and "key"
	Columns  []string
}

// Lags lists the tables whose stored rows are behind the configuration.
func (s *Set) Lags() (lags []Lag) {
	for _, table := range s.source.Tables {
		lag := Lag{Table: table}
		for _, p := range s.parts {
			switch {
			case table.IsRejects, !p.isBehind(), p.describesCursors(), p.table != nil && p.table != table:
			case p.column != nil:
				lag.Columns = append(lag.Columns, p.column.Name)
			default:
				lag.Settings = append(lag.Settings, p.kind)
			}
		}
		if len(lag.Settings)+len(lag.Columns) > 0 {
			lags = append(lags, lag)
		}
	}
	return lags
}

// Need is what it takes to mend the Lags.
func (s *Set) Need() advice.Need {
	if slices.ContainsFunc(s.parts, (*part).needsRefresh) {
		return advice.StartOver
	}
	return advice.Fill
}

// Columns returns those that are behind, and those of them that were added after rows were stored.
func (s *Set) Columns() (behind, unfilled map[*config.Column]bool) {
	behind, unfilled = map[*config.Column]bool{}, map[*config.Column]bool{}
	for _, p := range s.parts {
		if p.column != nil && p.isBehind() {
			behind[p.column], unfilled[p.column] = true, p.stored == added
		}
	}
	return behind, unfilled
}

// noteAddedColumns goes by the plan, as a column may have been dropped by hand, or the record be missing.
func (s *Set) noteAddedColumns(table *config.Table, changes []schema.Change) {
	for _, change := range changes {
		if change.Action != schema.Create || change.Object != "column" {
			continue
		}
		for _, p := range s.parts {
			if p.table == table && p.column != nil && p.column.Name == change.Name {
				p.stored, s.edited = added, true
			}
		}
	}
}

// lacking lists the addresses of the tables that miss the records from before the checkpoints.
func (s *Set) lacking() []string {
	addresses := slices.Clone(s.behind)
	for _, p := range s.parts {
		if p.kind == rowsPart && p.stored == added {
			addresses = append(addresses, p.table.Address())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// WantsBackfill reports whether a backfill is needed, and would serve.
func (s *Set) WantsBackfill() bool {
	_, owed := s.Values[refreshOwed]
	isNeeded := owed || s.HasUnfinishedBackfill() || len(s.behind) > 0 || s.unfitCursor() != "" || slices.ContainsFunc(s.parts, (*part).isBehind)
	return isNeeded && s.Need() == advice.Fill
}

// HasUnfinishedBackfill reports whether one has committed some of its windows, and not all.
func (s *Set) HasUnfinishedBackfill() bool {
	for key, value := range s.Values {
		if isProgress(key, value) {
			return true
		}
	}
	return false
}

// Backfill readies the checkpoints for a run that reads the source again:
// all of it, or with whole unset only a range, which leaves the cursors alone.
func (s *Set) Backfill(whole bool) {
	s.backfills = true
	for _, p := range s.parts {
		if p.table != nil && slices.Contains(s.behind, p.table.Address()) {
			p.stored, s.edited, s.addsTables = added, true, true
		}
	}
	s.behind = nil
	if _, owed := s.Values[refreshOwed]; owed {
		s.Values, s.edited = map[string]string{}, true
	}
	if !whole {
		return
	}
	s.doubt = ""
	if s.unfitCursor() != "" {
		for key, stored := range s.cursors() {
			s.Values[key], s.edited = cursor.Restarted(s.source.Cursor, stored), true
		}
		s.catchUp((*part).describesCursors)
	}
	s.noteRecord() // for the plan to say where it starts
}

// Accept takes the stored rows and cursors as they are.
func (s *Set) Accept() error {
	s.accepts, s.behind, s.edited = true, nil, s.edited || s.HasUnfinishedBackfill()
	maps.DeleteFunc(s.Values, isProgress)
	s.catchUp(func(*part) bool { return true })
	for key, stored := range s.cursors() {
		retyped, err := cursor.Retyped(s.source.Cursor, stored)
		if err != nil {
			return fmt.Errorf("%w, so -accept-changes cannot keep it. Load the source from its start with %s", err, advice.Reread(s.source, advice.Fill))
		}
		s.Values[key], s.edited = retyped, s.edited || retyped != stored
	}
	return nil
}

// AcceptColumns is for a table without rows, none of which can be behind.
func (s *Set) AcceptColumns(table *config.Table) {
	s.catchUp(func(p *part) bool { return p.table == table && p.kind != rowsPart })
}

func (s *Set) catchUp(applies func(*part) bool) {
	for _, p := range s.parts {
		if applies(p) {
			p.stored = p.digest
		}
	}
}

// cursors yields the checkpoints that are the cursors of control rows.
func (s *Set) cursors() iter.Seq2[string, string] {
	return func(yield func(key, stored string) bool) {
		for key, stored := range s.Values {
			if s.source.Cursor != nil && key != refreshOwed && load.IsCursorKey(key) && !yield(key, stored) {
				return
			}
		}
	}
}

// judgeCursors forgets what the cursors were read with, where none is stored that it would spoil.
func (s *Set) judgeCursors() {
	hasMoved, hasLink := false, false
	for _, stored := range s.cursors() {
		if hasMoved && (hasLink || !strings.Contains(stored, "http")) {
			continue // it can tell nothing new
		}
		checkpoint, err := cursor.ParseCheckpoint(stored)
		if err == nil && !checkpoint.Unmoved {
			hasMoved, hasLink = true, hasLink || checkpoint.Type == cursor.Token && cursor.IsLink(checkpoint.Value)
		}
	}
	s.catchUp(func(p *part) bool { return p.kind == cursorPart && !hasMoved || p.kind == linkPart && !hasLink })
}

// unfitCursor says why the stored cursors cannot be resumed from, or is empty.
func (s *Set) unfitCursor() string {
	if !s.areFit {
		var reasons []string
		for _, stored := range s.cursors() {
			if err := cursor.CheckStored(s.source.Cursor, stored); err != nil {
				reasons = append(reasons, err.Error())
			}
		}
		if len(reasons) > 0 {
			return slices.Min(reasons) // the same in every run
		}
		s.areFit = true
	}
	for _, p := range s.parts {
		switch {
		case p.kind == cursorPart && p.isBehind():
			return "its cursor was stored under another path or type"
		case p.kind == linkPart && p.isBehind():
			return "its cursor is a link that was stored under another url or query, and would be requested in their place"
		}
	}
	return ""
}

// noteRecord brings the record among Values up to date. A backfill that was
// begun under another record, or before an edit, cannot be resumed.
func (s *Set) noteRecord() {
	if _, owed := s.Values[refreshOwed]; owed || !s.Advanced() {
		return
	}
	text := s.recordOf(func(p *part) string { return p.stored })
	if s.edited || text != s.Values[recordKey] {
		for key, value := range s.Values {
			if isProgress(key, value) {
				s.Values[key] = cursor.Checkpoint{Unmoved: true}.String() // it is still unfinished
			}
		}
		s.Values[recordKey], s.edited = text, true
	}
}

// keepRecord stores a record that nobody asked for. A login that only alters
// tables need not be allowed to, so a failure is a warning.
func (s *Set) keepRecord(ctx context.Context) error {
	err := s.keepInDatabase(ctx, s.ID, s.Values)
	if err == nil || ctx.Err() != nil || errors.Is(err, providers.ErrUnconfirmed) {
		return err
	}
	s.Values = maps.Clone(s.homes[s.ID].database)
	s.project.Warn("", s.project.Secrets.Scrub(err.Error()+". What its rows were read with is noted by the next load instead"))
	return nil
}

func isProgress(key, _ string) bool { return strings.HasPrefix(key, load.ProgressKey("")) }

// Finish notes that every record of layout's control rows was read again.
func (s *Set) Finish(ctx context.Context, layout *load.Layout) error {
	committed, note := handover.Split(s.committed)
	values := maps.Clone(committed)
	maps.DeleteFunc(values, isProgress)
	mends := func(p *part) bool { return p.isBehind() && !p.needsRefresh() }
	if slices.ContainsFunc(s.parts, mends) {
		// The rows of a control row that is gone are still behind, so it starts again if it returns.
		layout.DropUnlisted(values)
	}
	s.catchUp(mends)
	if _, hasRecord := values[recordKey]; hasRecord || !notes.Only(values) {
		values[recordKey] = s.recordOf((*part).afterLoading)
	}
	if maps.Equal(values, committed) {
		return nil
	}
	if s.source.Database.Checkpoints {
		rows := load.OnlyCheckpoints{Checkpoints: values, StartedFrom: committed}
		if _, err := s.db.Load(ctx, providers.Load{Stream: s.ID, Reset: true, Rows: rows, Shared: true}); err != nil {
			return fmt.Errorf("the rows were read again, and then that could not be noted in the checkpoints: %w", err)
		}
	}
	s.project.Lock()
	defer s.project.Unlock()
	s.project.State.Database(s.db.Identity()).Cursors[s.ID] = note.Beside(values)
	return s.project.State.Save()
}
