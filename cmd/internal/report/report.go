// Package report writes the page of decant report: one HTML file, without scripts, that requests nothing.
package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/cmd/internal/flow"
	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/inventory"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/internal/words"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// Report is what a page tells.
type Report struct {
	Console *view.Console // masks secrets and escapes control characters
	Title   string
	Version string
	Days    int
	// Failure says why nothing is known of the sources.
	Failure  error
	Statuses []runs.Status
	Sources  []*config.Source // those of Statuses, each after those it depends on
	Past     *Past
	Tables   []inventory.Table
	// Concerns need attention, though no source's status tells of them.
	Concerns []string
	// Notes say what the page lacks, and what else needs doing.
	Notes []string
	// IsPartial says that the configuration has other sources too.
	IsPartial bool
}

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, newBuilder(r).page())
}

// page is what page.html shows. Its texts have passed through builder.text.
type page struct {
	Style     template.CSS
	StyleHash string

	Title, Version, Written, Period, Bar string
	Headline, Summary, Tone, Failure     string
	Concerns, Notes                      []string
	Attention                            folded[*source]
	RetryAll                             bool
	LastDay                              []figure
	Charts                               *charts
	Sources                              folded[*source]
	StateOnly                            bool
	Warnings                             folded[remarks]
	Diagrams                             folded[*diagram]
	Tables                               folded[*table]
}

// folded is a list whose Rest shows on a click.
type folded[T any] struct{ Shown, Rest []T }

func fold[T any](list []T, shown int) folded[T] {
	if len(list) <= shown+2 { // not worth a click
		return folded[T]{Shown: list}
	}
	return folded[T]{list[:shown], list[shown:]}
}

type figure struct{ Name, Value, Tone string }

const (
	none = "–"
	// longestText bounds a message, in characters. decant history has it whole.
	longestText = 1200
)

type builder struct {
	Report
	nodes      []flow.Node
	anchors    map[string]string // by address, which need not be fit for an id
	conditions map[string]runs.Condition
}

func newBuilder(r Report) *builder {
	b := &builder{Report: r, nodes: flow.Nodes(r.Sources), anchors: map[string]string{}, conditions: map[string]runs.Condition{}}
	for i, node := range b.nodes {
		b.anchors[node.Address] = "n" + strconv.Itoa(i)
	}
	for _, status := range r.Statuses {
		b.conditions[status.Source] = status.Condition
	}
	return b
}

// text masks before it cuts, so that no part of a secret is left.
func (b *builder) text(text string) string {
	safe := b.Console.Safe(text)
	if cut := fmt.Sprintf("%.*s", longestText, safe); len(cut) < len(safe) {
		return cut + "…"
	}
	return safe
}

func (b *builder) page() page {
	style := strings.Join(strings.Fields(pageStyle), " ") // on one line
	hash := sha256.Sum256([]byte(style))
	sources := b.sources()
	attention := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.Command == "" })
	p := page{
		Style: template.CSS(style), StyleHash: base64.StdEncoding.EncodeToString(hash[:]),
		Title: b.text(b.Title), Version: b.Version, Written: b.Past.now.UTC().Format("Mon, 2 Jan 2006, 15:04 UTC"),
		Period: strings.TrimPrefix(words.Count(b.Days, "day"), "1 "), Bar: b.Past.barWords(),
		Summary:   runs.Summary(b.Statuses),
		Concerns:  each.Map(b.Concerns, b.text),
		Notes:     each.Map(b.Notes, b.text),
		Attention: fold(attention, 6),
		RetryAll:  !b.IsPartial && len(attention) > 1 && attention[1].condition != runs.Stale,
		LastDay:   lastDay(b.Past.lastDay),
		Charts:    b.Past.charts("all", b.Past.all),
		Sources:   fold(sources, 25),
		StateOnly: slices.ContainsFunc(b.Statuses, func(s runs.Status) bool { return !s.FromLog }),
		Warnings:  fold(b.warnings(), 6),
		Diagrams:  fold(b.diagrams(b.nodes), 12),
		Tables:    fold(b.tables(), 25),
	}
	p.Headline, p.Tone = b.headline(attention)
	if b.Failure != nil {
		p.Failure = b.text(b.Failure.Error())
	}
	return p
}

func (b *builder) headline(attention []*source) (text, itsTone string) {
	isWell := func(s runs.Status) bool { return s.Condition == runs.Well }
	switch {
	case b.Failure != nil:
		return "decant cannot tell how the sources stand", "bad"
	case len(attention) == 1:
		return "1 source needs attention", attention[0].Tone
	case len(attention) > 1:
		return words.Count(len(attention), "source") + " need attention", attention[0].Tone
	case len(b.Concerns) > 0:
		return "Something needs attention", "warn"
	case slices.ContainsFunc(b.Statuses, isWell):
		return "Nothing needs attention", "good"
	case len(b.Past.bySource) == 0:
		return "No load is on record", "idle"
	}
	return "Nothing needs attention", "idle"
}

func lastDay(t tally) []figure {
	count := func(name string, n int64, toneIfAny string) figure {
		if n == 0 {
			toneIfAny = ""
		}
		return figure{name, humanize.Comma(n), toneIfAny}
	}
	return []figure{
		count("Loads", int64(t.loads), ""),
		count("Did not succeed", int64(t.failed), "bad"),
		count("Warned", int64(t.warned), "warn"),
		count("Rows written", t.written, ""),
		count("Rows rejected", t.rejected, "warn"),
		{Name: "Longest load", Value: t.duration(t.longest)},
	}
}

// tone is the class that colours a condition.
func tone(c runs.Condition) string {
	switch {
	case c == runs.Failed || c == runs.WasKilled:
		return "bad"
	case c.NeedsAttention():
		return "warn"
	case c == runs.Well:
		return "good"
	}
	return "idle"
}

// remarks are the latest errors or warnings of a source, or of whole runs.
type remarks struct {
	Source, Link string
	Latest       []remark
	Others       int
	at           time.Time
}

type remark struct {
	Text, Count string
	At          moment
}

func (b *builder) remarks(m messages) remarks {
	r := remarks{Others: len(m.counts) - len(m.latest)}
	for _, kept := range m.latest {
		r.Latest = append(r.Latest, remark{b.text(kept.text), words.Count(m.count(kept.text), "time"), b.moment(kept.at)})
	}
	if len(m.latest) > 0 {
		r.at = m.latest[0].at
	}
	return r
}

// warnings has those of each source that gave any, the most recent first.
func (b *builder) warnings() []remarks {
	all := []remarks{b.remarks(b.Past.all.warnings)}
	for _, status := range b.Statuses {
		if past := b.Past.bySource[status.Source]; past != nil {
			r := b.remarks(past.warnings)
			r.Source, r.Link = b.text(status.Source), b.anchors[status.Source]
			all = append(all, r)
		}
	}
	all = slices.DeleteFunc(all, func(r remarks) bool { return len(r.Latest) == 0 })
	slices.SortStableFunc(all, func(a, b remarks) int { return cmp.Compare(b.at.Unix(), a.at.Unix()) })
	return all
}

// moment is a time, and how long before the page was written it was. The zero moment is never.
type moment struct{ Time, Ago string }

func (b *builder) moment(at time.Time) moment {
	if at.IsZero() {
		return moment{}
	}
	return moment{at.UTC().Format(time.DateTime), runs.Age(b.Past.now.Sub(at)) + " ago"}
}
