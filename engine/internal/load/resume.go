package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
)

// A plan spells out where this many control rows resume, and counts the rest.
const resumesShown = 10

// spans returns the source's cursor, and what each control row has yet to load.
func (l *Layout) spans(checkpoints map[string]string, now time.Time) (*cursor.Cursor, []cursor.Span, error) {
	if l.source.Cursor == nil {
		return nil, nil, nil
	}
	rules, err := cursor.New(l.source.Cursor)
	if err != nil {
		return nil, nil, err
	}
	spans := make([]cursor.Span, len(l.units))
	for i, u := range l.units {
		spans[i], err = rules.Span(checkpoints[u.key], now)
		if err != nil {
			return nil, nil, l.inRow(u, err)
		}
	}
	return rules, spans, nil
}

// checkKeys refuses control rows that would share a checkpoint, and so skip each other's records.
func (l *Layout) checkKeys() error {
	if l.source.Cursor == nil && !l.source.OnlyNew && l.source.ChangedColumn() == "" {
		return nil
	}
	if len(l.control.key) == 0 && len(l.control.Columns) > 0 {
		return errors.New("the control rows hold only credentials, so a cursor would not outlast a new secret: add a column that names the tenant")
	}
	seen := make(map[string]*unit, len(l.units))
	for _, u := range l.units {
		key := u.key
		if first, repeated := seen[key]; repeated {
			return fmt.Errorf("control rows %d and %d are both (%s), and cannot share one cursor: "+
				"make the rows distinct, or add a column to the control key", first.number, u.number, l.describe(u))
		}
		seen[key] = u
	}
	return nil
}

// Respelled warns, for a table without a key, that some control row has no
// checkpoint and some checkpoint no control row. Otherwise it is empty.
func (l *Layout) Respelled(checkpoints map[string]string) string {
	if l.source.ChangedColumn() != "" || !slices.ContainsFunc(l.source.Tables, extract.IsKeyless) {
		return ""
	}
	advanced, resumed := advancedRows(checkpoints), 0
	for _, u := range l.units {
		if advanced[u.key] {
			resumed++
		}
	}
	if resumed >= min(len(l.units), len(advanced)) {
		return ""
	}
	return "some control rows are new and others are gone: if they are the same rows, changed, " +
		"a table without a key gets their records again (control.key says what identifies a row)"
}

// advancedRows returns the keys of the control rows that have a cursor or a loaded file.
func advancedRows(checkpoints map[string]string) map[string]bool {
	keys := map[string]bool{}
	for key := range checkpoints {
		if !notes.Is(key) {
			keys[rowKeyOf(key)] = true
		}
	}
	return keys
}

// rowKeyOf is the key of the control row that a checkpoint belongs to.
func rowKeyOf(key string) string {
	rowKey, _, _ := strings.Cut(strings.TrimPrefix(key, ChangedPrefix), fileKeySeparator)
	return rowKey
}

// Resume says in sentences where the source's next load starts.
func (l *Layout) Resume(checkpoints map[string]string, now time.Time) ([]string, error) {
	if err := l.checkKeys(); err != nil {
		return nil, err
	}
	var sentences []string
	if warning := l.Respelled(checkpoints); warning != "" {
		sentences = append(sentences, warning)
	}
	if l.source.OnlyNew && l.source.Cursor == nil {
		files := 0
		for key := range checkpoints {
			files += min(1, strings.Count(key, fileKeySeparator))
		}
		return append(sentences, fmt.Sprintf("loads only new files (%d loaded before)", files)), nil
	}
	_, spans, sweeps, err := l.sweepSpans(checkpoints, providers.Run{StartedAt: now}, false)
	return append(sentences, l.describeSpans(spans, sweeps, " (the initial value)")...), err
}

// describeSpans says where each span starts. origin follows the start of one that does not resume.
func (l *Layout) describeSpans(spans []cursor.Span, sweeps map[*unit]*sweep, origin string) (sentences []string) {
	for i, span := range spans {
		if i == resumesShown {
			return append(sentences, "and "+english.Plural(len(spans)-i, "more control row", ""))
		}
		from := span.First().Request.Value
		sentence := fmt.Sprintf("starts at %.200s%s", l.secrets.Scrub(from.Text), origin)
		if span.Resumed {
			sentence = fmt.Sprintf("resumes at %.200s", l.secrets.Scrub(from.Text))
		} else if from.IsNull() {
			sentence = "starts from the beginning"
		}
		if span.Windows > 1 {
			sentence += fmt.Sprintf(", in %d windows", span.Windows)
		}
		if sweeps[l.units[i]] != nil {
			sentence = "sweeps: " + sentence
		}
		if row := l.describe(l.units[i]); row != "" {
			sentence = row + ": " + sentence
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}

// FirstFetch is the first control row's request on a first run.
func FirstFetch(declared *config.Cursor, each []providers.Field, run providers.Run) (providers.Fetch, error) {
	return fetchFrom("", declared, each, run)
}

func fetchFrom(checkpoint string, declared *config.Cursor, each []providers.Field, run providers.Run) (providers.Fetch, error) {
	fetch := providers.Fetch{Scope: providers.Scope{Run: run, Each: each}, Pages: 1}
	if declared == nil {
		return fetch, nil
	}
	rules, err := cursor.New(declared)
	if err != nil {
		return fetch, err
	}
	span, err := rules.Span(checkpoint, run.StartedAt)
	if err != nil {
		return fetch, err
	}
	first := span.First()
	fetch.Scope.Cursor, fetch.ResumeURL = first.Request, first.ResumeURL
	return fetch, nil
}
