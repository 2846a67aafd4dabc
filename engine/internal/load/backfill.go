package load

import (
	"maps"
	"slices"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
)

// Backfill reads records again, to bring their stored rows up to date. Without
// From and To it is a sweep.
type Backfill struct {
	From, To string // as the user wrote them
}

// IsRange reports whether b reads only some records, and leaves the cursors alone. b may be nil.
func (b *Backfill) IsRange() bool { return b != nil && *b != Backfill{} }

// IsWhole reports whether b reads every record. b may be nil.
func (b *Backfill) IsWhole() bool { return b != nil && *b == Backfill{} }

// Mode is how table is loaded: a backfill also updates the stored keys of an append. b may be nil.
func (b *Backfill) Mode(table *config.Table, fullRefresh bool) providers.Mode {
	mode := Mode(table, fullRefresh)
	if b != nil && mode == providers.Append && !table.IsRejects {
		return providers.Merge
	}
	return mode
}

// ProgressKey is where an unfinished backfill notes how far a control row has come.
func ProgressKey(rowKey string) string { return notes.Key("backfill:" + rowKey) }

// IsCursorKey reports whether key is that of a control row's cursor.
func IsCursorKey(key string) bool { return !notes.Is(key) && rowKeyOf(key) == key }

// DropUnlisted deletes the checkpoints that belong to none of the control rows.
func (l *Layout) DropUnlisted(checkpoints map[string]string) {
	listed := map[string]bool{}
	for _, u := range l.units {
		listed[u.key] = true
	}
	maps.DeleteFunc(checkpoints, func(key, _ string) bool { return !notes.Is(key) && !listed[rowKeyOf(key)] })
}

// narrow has spans, which start at the initial value, keep to b's range, or go on
// where an earlier backfill was interrupted. It returns the control rows that go on.
func (l *Layout) narrow(b *Backfill, rules *cursor.Cursor, spans []cursor.Span, checkpoints map[string]string, now time.Time) (resumed []*unit, err error) {
	for i, u := range l.units {
		key := u.key
		switch progress := checkpoints[ProgressKey(key)]; {
		case b.IsRange():
			var within *cursor.Cursor
			within, err = rules.Within(b.From, b.To, checkpoints[key], now)
			if err == nil {
				spans[i], err = within.Span("", now)
			}
		case b.IsWhole() && l.source.Cursor.Window > 0 && rules.Continues(progress):
			spans[i], err = rules.Span(progress, now)
			resumed = append(resumed, u)
		}
		if err != nil {
			return nil, l.inRow(u, err)
		}
	}
	return resumed, nil
}

// findBackfillSpans follows findSpans.
func (r *run) findBackfillSpans() error {
	if r.Backfill == nil || r.cursor == nil {
		return nil
	}
	resumed, err := r.Layout.narrow(r.Backfill, r.cursor, r.spans, r.Checkpoints, r.Run.StartedAt)
	r.coverage.resumed = len(resumed) > 0
	for _, u := range resumed {
		r.distrust(u, "the backfill did not run in one piece")
	}
	return err
}

// BackfillStarts says in sentences where b starts.
func (l *Layout) BackfillStarts(b *Backfill, checkpoints map[string]string, now time.Time) ([]string, error) {
	if err := l.checkKeys(); err != nil || l.source.Cursor == nil {
		return nil, err
	}
	rules, spans, err := l.spans(nil, now)
	if err == nil {
		_, err = l.narrow(b, rules, spans, checkpoints, now)
	}
	if err != nil {
		return nil, err
	}
	if b.From != "" {
		return l.describeSpans(spans, nil, ""), nil
	}
	return l.describeSpans(spans, nil, " (the initial value)"), nil
}

// notesProgress reports whether the windows in hand are those of a backfill, which can then be resumed.
func (r *run) notesProgress() bool {
	return r.Backfill.IsWhole() && r.Source.Cursor.Window > 0 && !r.isReadingAgain
}

// reached is the checkpoint that the windows in hand have come to, for the control row with key.
func (r *run) reached(key string) string {
	if !r.notesProgress() {
		return r.stored.at(key)
	}
	if progress := r.stored.at(ProgressKey(key)); r.cursor.Continues(progress) {
		return progress
	}
	return ""
}

// noteProgress comes before a sweep takes p's checkpoint back.
func (r *run) noteProgress(p *part) {
	if p.next != "" && r.notesProgress() {
		r.stored.settle(p.commit, move{key: ProgressKey(p.unit.key), to: r.cursor.Progress(p.next)})
	}
}

// confineToRange leaves p no checkpoint that moves anything. A control row without a cursor gets
// one that has not moved, which says that it has stored rows, so that what they were read with is kept.
func (r *run) confineToRange(p *part) {
	p.next, p.checkpoints = "", nil
	if r.stored.at(p.unit.key) == "" && slices.ContainsFunc(p.spooled, func(s spooledRows) bool { return len(s.chunks) > 0 }) {
		p.next = r.sweptAt(p.unit, "", time.Time{})
	}
}

// followEdits has target fill the columns whose stored values are behind.
func (r *run) followEdits(table *Table, target *providers.Target) {
	var filling []string
	for _, column := range table.Declared.Columns {
		if r.Unfilled[column] {
			filling = append(filling, column.Name)
		}
		// A column that describes the run is otherwise written only where another one changes.
		if r.Behind[column] && (r.sweeps || r.Backfill != nil || r.FullRefresh) {
			target.Incidental = slices.DeleteFunc(target.Incidental, func(name string) bool { return name == column.Name })
		}
	}
	target.History = table.history(filling)
}
