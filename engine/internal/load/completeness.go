package load

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
)

// A listing is all the pages of one control row or window. Removing stored rows
// and moving a cursor both claim that it was whole. This file alone decides
// whether it was, from what the source reported and what the documents held.

// errUnchanged ends a replace's part that the API answered with 304.
var errUnchanged = fmt.Errorf("%w: status 304 says that nothing changed", providers.ErrSkipped)

// sign is a reason to think that a listing is not whole.
type sign struct {
	text  string
	fails bool // unless on_incomplete says otherwise
	quiet bool // is no warning, since the counts of rejects or unmatched columns tell it
}

// reports are what a source said about a listing, from any of its goroutines.
type reports struct {
	mu       sync.Mutex
	doubts   []providers.Activity
	bare     []providers.BareAnswer
	unsteady string // the first such reason
	requests int64
}

func (r *reports) add(activity providers.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsteady = cmp.Or(r.unsteady, activity.Unsteady)
	r.requests += int64(activity.Requests)
	if activity.Doubt != 0 {
		r.doubts = append(r.doubts, activity)
	}
	if activity.Bare != nil {
		r.bare = append(r.bare, *activity.Bare)
	}
}

// byCondition stands for the status of an answer for which ignore_when held.
const byCondition = -1

// ignoredStatus is the status in ignore_status that answered the listing, byCondition, or 0.
func (r *reports) ignoredStatus() int {
	switch {
	case len(r.bare) == 0 || !r.bare[0].Ignored:
		return 0
	case r.bare[0].ByCondition:
		return byCondition
	}
	return r.bare[0].Response.Status
}

func nameIgnored(status int) string {
	if status == byCondition {
		return "a response that fits ignore_when"
	}
	return fmt.Sprintf("the ignored status %d", status)
}

// judge fails a listing that cannot be trusted with what is at stake, and warns
// of lesser doubts. It reports whether the cursor may move.
func (f *fetcher) judge(movesCursor bool) (mayMove bool, err error) {
	if f.reports.ignoredStatus() == http.StatusNotModified && f.replacesAny() {
		return false, errUnchanged
	}
	signs := slices.Concat(f.answerSigns(movesCursor), f.tableSigns())
	f.showedSigns = len(signs) > 0
	if err := f.decide(signs, f.warn); err != nil {
		return false, err
	}
	// An error in place of a page hides records, which a later run must ask for.
	holdsCursor := f.contents.failure != "" && f.Source.HTTP != nil && f.Source.OnIncomplete != "warn"
	if holdsCursor && movesCursor {
		f.warn("the cursor stays before that answer, so the next run asks again")
	}
	return !holdsCursor, nil
}

// unproven says why the listing cannot show that a key is missing, or is empty.
// The least doubt is enough, whatever on_incomplete says.
func (f *fetcher) unproven() string {
	if !f.provesMissing(f.part.unit) {
		return ""
	}
	signs := slices.Concat(f.answerSigns(false), f.tableSigns())
	switch status := f.reports.ignoredStatus(); {
	case status != 0 && !f.mayHaveNoNews() && !f.mayBeEmptyWindow(status):
		return f.reports.bare[0].Origin + " got " + nameIgnored(status)
	case len(signs) > 0:
		return signs[0].text
	case f.reports.unsteady != "":
		return f.reports.unsteady
	case f.lostKey:
		return "a record was rejected whose key cannot be read"
	case f.order.slipped && !f.part.unit.readsAgain(): // which would find a record that an edit took to the top
		return "a page repeats the last record of the page before, so another may have moved to a page already read. Sorting the list by id avoids this"
	case f.cursor != nil && f.tracker.Shifted():
		return "records changed while the pages were read, which can push others across a page's edge. Sorting the list by id avoids this"
	}
	return ""
}

// decide applies on_incomplete.
func (r *run) decide(signs []sign, warn func(string)) error {
	for _, s := range signs {
		if r.Source.OnIncomplete == "fail" || r.Source.OnIncomplete == "" && s.fails {
			return errors.New(s.text + `. The listing may be incomplete, so the stored rows and cursor stay as they were. ` +
				`To load such a listing anyway, set on_incomplete = "warn" on the source`)
		}
	}
	for _, s := range signs {
		if s.fails || !s.quiet {
			warn(s.text)
		}
	}
	return nil
}

func (f *fetcher) answerSigns(movesCursor bool) []sign {
	var signs []sign
	isAtStake := f.replacesAny() || movesCursor || f.provesMissing(f.part.unit)
	for _, doubt := range f.reports.doubts {
		signs = append(signs, sign{text: doubt.Warning, fails: doubt.Doubt == providers.CutShort && isAtStake})
	}
	notReady := f.contents.notReady
	for _, bare := range f.reports.bare {
		if bare.Response.Status == http.StatusAccepted && !bare.Ignored && !bare.ByCondition && !f.contents.acceptedRecords {
			notReady = bare.Origin
		}
	}
	if notReady != "" {
		text := notReady + ": status 202 came without usable records, so they may not be ready yet. A poll block can wait for them"
		signs = append(signs, sign{text: text, fails: isAtStake})
	}
	if f.contents.failure != "" {
		// With a key, the cursor can stay while the rows load, and the next run repeats them harmlessly.
		cannotRepeat := movesCursor && f.Source.HTTP != nil && f.hasKeylessTable()
		signs = append(signs, sign{text: f.contents.failure, fails: f.replacesAny() || cannotRepeat})
	}
	if f.contents.aside != "" {
		signs = append(signs, sign{text: f.contents.aside, fails: f.replacesAny() && (f.contents.hasGaps || f.rows == 0)})
	}
	return signs
}

func (f *fetcher) tableSigns() []sign {
	var signs []sign
	for block, seen := range f.contents.seen {
		table := f.Source.Tables[block]
		if table.Parent != nil || table.IsRejects {
			continue
		}
		// One bad detail among many listings is an ordinary reject: see judgeRejects.
		isLoneDetail := seen.Records == 1 && len(f.part.commit.parts) > 1
		if seen.AllRejected() && !isLoneDetail {
			signs = append(signs, f.allRejected(table, f.contents.rejects[table.Rejects]))
		}
		if f.contents.isBlank(f.Source.Tables, block) {
			text := fmt.Sprintf("%s: no record has any path that %s declares. decant plan -sample suggests the nearest paths", f.contents.origin, table.Address())
			signs = append(signs, sign{text: text, fails: f.replaces(table), quiet: true})
		}
	}
	return signs
}

// judgeRejects stops a commit of several listings in which every record was rejected.
func (r *run) judgeRejects(c *commit) error {
	if len(c.parts) == 1 {
		return nil
	}
	var signs []sign
	for block, table := range r.Source.Tables {
		var all extract.Seen
		var example string
		for _, p := range c.parts {
			if p.contents.seen != nil && p.contents.seen[block].Records > 0 {
				all = all.Plus(p.contents.seen[block])
				example = p.contents.rejects[table.Rejects]
			}
		}
		if table.Parent == nil && all.AllRejected() {
			signs = append(signs, r.allRejected(table, example))
		}
	}
	return r.decide(signs, c.warnAfterwards)
}

func (r *run) allRejected(table *config.Table, example string) sign {
	text := fmt.Sprintf("%s: every record was rejected. One of them, %s", table.Address(), example)
	return sign{text: text, fails: r.replaces(table), quiet: true}
}

// warnOfIgnored says so when an ignored status may have cost a replace stored rows.
func (r *run) warnOfIgnored(c *commit, counts []providers.Counts) {
	var ignored []*part
	for _, p := range c.parts {
		if p.ignoredStatus != 0 {
			ignored = append(ignored, p)
		}
	}
	if len(ignored) == 0 {
		return
	}
	text := nameIgnored(ignored[0].ignoredStatus) + " counts as no records"
	if len(ignored) > 1 {
		text += fmt.Sprintf(", here and for %d more", len(ignored)-1)
	}
	for i, table := range c.tables {
		// A table that keeps its size had no rows from there: some details are never found.
		gone := counts[i].Deleted + counts[i].Marked
		if table.parent == nil && r.replaces(table.Declared) && gone > 0 && gone != counts[i].Inserted {
			r.warnInRow(ignored[0].unit, fmt.Sprintf("%s, so any rows that %s had from there are %s", text, table.Declared.Address(), removedOrMarked(table)))
		}
	}
}

func removedOrMarked(table *Table) string {
	if table.Declared.Mark() != "" {
		return "marked"
	}
	return "removed"
}

func (r *run) replaces(table *config.Table) bool {
	return Mode(table, r.FullRefresh) == providers.Replace
}

func (r *run) replacesAny() bool { return slices.ContainsFunc(r.Source.Tables, r.replaces) }

func (r *run) hasKeylessTable() bool { return slices.ContainsFunc(r.Source.Tables, extract.IsKeyless) }
