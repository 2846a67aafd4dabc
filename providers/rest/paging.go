package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"

	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// walk is one listing in pages. Its pager says which request comes next; the
// rules here hold for every kind of pager.
type walk struct {
	*reading
	*providers.Pagination
	pager    paging.Pager
	totaller paging.Totaller // the pager again, if it is one
	ahead    []*prefetch

	due           paging.Step
	last          paging.Page // the latest that was delivered
	sent, records loopGuard
	largest       int // the most records that a page has had
	// isSameRequest is set when the request that is due is the last one again.
	isSameRequest bool
	// testsShortPage is set when the page that is due only tests whether a short first page was the last.
	testsShortPage bool
	// downloads is set when the first page came from a host without the
	// credentials: the API redirects each page to a signed address.
	downloads bool
	// isRedirected is set once a page with a body has come by a redirect to another path.
	isRedirected bool
}

func (r *reading) readPages(ctx context.Context) (err error) {
	var own web.Request
	if !r.spec.Pagination.InRequest {
		own, err = r.ownRequest(schema.Raw{})
	}
	if err != nil {
		return err
	}
	w := &walk{reading: r, Pagination: r.spec.Pagination}
	defer w.discardAhead()
	marker := format.Condition{Path: w.Path, Header: cmp.Or(w.Header, "Link")}
	w.pager = paging.KindOf(w.Pagination).New(paging.Listing{
		Pagination: w.Pagination,
		Reporter:   r.sender,
		Request:    own,
		Render:     r.ownRequest,
		Action:     r.spec.Action,
		Describe:   func(found schema.Raw) string { return r.state(marker, found) },
	})
	w.totaller, _ = w.pager.(paging.Totaller)
	w.due, err = w.pager.Next(nil)
	if err != nil {
		return err
	}
	w.sent.repeats(fingerprint(w.due.Request))
	for number := 1; !w.due.Ends(); number++ {
		p, err := w.fetchDue(ctx, number)
		if err == nil {
			err = w.check(p)
		}
		if err != nil && w.due.Odds == paging.Unlikely && ctx.Err() == nil && w.mayDisregard(p, err) {
			break
		}
		if err != nil {
			return w.explainRefusal(err)
		}
		if err := w.take(p); err != nil {
			return err
		}
	}
	w.reportDoubts()
	return nil
}

// fetchDue gets the page that is due, which is the number-th.
func (w *walk) fetchDue(ctx context.Context, number int) (*page, error) {
	if w.totaller == nil {
		return w.fetchSized(ctx, w.due.Request, number)
	}
	p, err := w.fetchAhead(ctx, number)
	if err != nil || p.ignored {
		return p, err
	}
	shouldHaveRecords, err := w.totaller.NoteTotal(&p.Page)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	if !shouldHaveRecords || p.Records > 0 || p.Stops || w.spec.Action {
		return p, nil
	}
	// An overloaded server answers a page without records now and then.
	again, err := w.fetchSized(ctx, w.due.Request, number)
	if err != nil && (w.unsettled || ctx.Err() != nil) {
		return nil, err
	}
	if err != nil || again.ignored {
		return p, nil //nolint:nilerr // the first answer stands, and the total will raise its doubt
	}
	_, err = w.totaller.NoteTotal(&again.Page)
	return again, err
}

// fetchSized adds the page size, if one is configured, and sends req.
func (w *walk) fetchSized(ctx context.Context, req web.Request, number int) (p *page, err error) {
	if w.SizeParam != "" && w.Size > 0 {
		req, err = req.WithNumber(w.In, w.SizeParam, int64(w.Size))
	}
	if err != nil {
		return nil, err
	}
	return w.fetchPage(ctx, req, number)
}

// check refuses a page that cannot be the next of the listing.
func (w *walk) check(p *page) error {
	kind := paging.KindOf(w.Pagination)
	if kind.Counts == paging.Nothing {
		w.checkHost(p)
	}
	w.checkEmptyRedirect(p)
	meansPastEnd := p.status == w.EndStatus || p.status == http.StatusNotFound || p.status == http.StatusRequestedRangeNotSatisfiable
	mayBePastEnd := w.due.Odds != paging.Certain || w.totaller == nil && w.endsAtEmptyPage()
	if p.verdict != nil && p.Number > 1 && !mayBePastEnd {
		return fmt.Errorf(`%s: %w, in the middle of the listing, so the rest of the records would be missing. `+
			`If the API answers so past its last page, set stop_at = ["empty_page"] in pagination`, p.Name, p.verdict)
	}
	if p.ignored && p.verdict == nil && p.Number > 1 && (w.due.Odds != paging.Possible || !meansPastEnd) {
		return fmt.Errorf("%s: status %d %s in the middle of the listing. ignore_status does not cover it, because the rest of the records would be missing",
			p.Name, p.status, http.StatusText(p.status))
	}
	if p.Records > 0 && w.records.repeats(p.digest) {
		return w.repeatedPage(p)
	}
	return nil
}

var errRepeated = errors.New("the same records came on an earlier page")

func (w *walk) repeatedPage(p *page) error {
	kind := paging.KindOf(w.Pagination)
	ignored := fmt.Sprintf("%q in the %s", w.Param, cmp.Or(w.In, "query"))
	switch {
	case w.isSameRequest:
		return fmt.Errorf("%s: the same request brought the same records again, so paging would never end. If a field marks the last page, name it in stop_when", p.Name)
	case kind.FollowsLinks:
		ignored = "its own next link"
	case w.InRequest:
		ignored = "page." + kind.Position + " where the request has it"
	case w.Param == "":
		ignored = "which page is asked for"
	}
	return fmt.Errorf("%s: %w, so the server seems to ignore %s. Check pagination against the API's documentation",
		p.Name, errRepeated, ignored)
}

// mayDisregard tells an API that refuses a page past the end from one that is down
// or refuses the caller. Once records of p, which may be nil, have streamed, it is too late.
func (w *walk) mayDisregard(p *page, err error) bool {
	if w.unsettled || w.options.Stream && p != nil && p.Records > 0 {
		return false
	}
	if w.testsShortPage {
		return isPastEnd(p, err, w.EndStatus)
	}
	f, isRequest := errors.AsType[*failure](err)
	return !isRequest || f.remedy == hopeless && f.status != http.StatusUnauthorized && f.status != http.StatusForbidden
}

// take delivers p, and settles what is due after it.
func (w *walk) take(p *page) error {
	if w.MaxPages > 0 && p.Number > w.MaxPages && p.Records > 0 {
		return fmt.Errorf("%s: %w", p.Name, w.tooManyPages())
	}
	if err := w.deliverPage(p); err != nil {
		return err
	}
	if p.promisesMore(w.StopWhen) {
		p.Promise = p.Name
	} else if p.Records == 0 && !p.Stops {
		p.Promise = w.last.Promise
	}
	w.last, w.due = p.Page, paging.Step{}
	w.largest = max(w.largest, p.Records)
	wasSameRequest := w.isSameRequest
	w.isSameRequest, w.testsShortPage = false, false
	if p.ignored || p.Stops {
		w.doubtIgnoredStart(p)
		w.warnOfEnd(p)
	} else if err := w.advance(p); err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	if p.retried && (wasSameRequest || w.mayScroll(p)) {
		w.sender.doubt(providers.CutShort, "%s was asked for again after a failure. This API answers the same request with the next page, so a page may have been lost", p.Name)
	}
	return nil
}

func (w *walk) tooManyPages() error {
	return fmt.Errorf("the listing has more pages than max_pages (%d). Raise it, or ask for less", w.MaxPages)
}

// warnOfEnd catches an ignored status that may hide records, and a stop_when that names a flag and forgets equals.
func (w *walk) warnOfEnd(p *page) {
	endsUnannounced := p.ignored && p.Number > 1 && p.Promise == ""
	if endsUnannounced && p.verdict != nil && !w.StopAt.EmptyPage && !w.StopAt.ShortPage {
		w.sender.Warn("%s: %v. That ends the paging, so any later records are missing. "+
			`If the API answers so past its last page, set stop_at = ["empty_page"] in pagination`, p.Name, p.verdict)
		w.sender.Observe(providers.Activity{Unsteady: p.Name + ": ignore_when ends the paging"})
	}
	if endsUnannounced && p.verdict == nil && p.status != w.EndStatus {
		w.sender.Warn("%s: the ignored status %d ends the paging, so any later records are missing. "+
			"If the API answers so past its last page, set end_status = %[2]d in pagination", p.Name, p.status)
		w.sender.Observe(providers.Activity{Unsteady: fmt.Sprintf("%s: the ignored status %d ends the paging", p.Name, p.status)})
	}
	if p.Stops && len(w.StopWhen.Equals) == 0 && p.Number == 1 && p.stopFlag.Kind == schema.Bool {
		w.sender.Warn("%s: paging ends because %s: without equals, stop_when holds for any value. "+
			"Give it the value that marks the last page, as in equals = false", p.Name, w.state(*w.StopWhen, p.stopFlag))
		w.sender.Observe(providers.Activity{Unsteady: p.Name + ": stop_when has no equals, so it may have ended the paging too soon"})
	}
}

// reportDoubts names the signs that a listing which has ended is not whole.
func (w *walk) reportDoubts() {
	if w.last.Promise != "" {
		but := "no more records came"
		if w.due.DeadEnd != "" {
			but = "the next page cannot be asked for, because " + w.due.DeadEnd
		}
		w.sender.doubt(providers.CutShort, "%s: %s says that there is more, but %s", w.last.Promise, place(*w.StopWhen), but)
	}
	if w.totaller == nil {
		return
	}
	if miscount := w.totaller.Miscount(&w.last); miscount != "" {
		w.sender.doubt(providers.Miscounted, "%s", miscount)
	}
}

var seed = maphash.MakeSeed()

// fingerprint tells apart the requests for the pages of one listing.
func fingerprint(req web.Request) uint64 {
	return maphash.Comparable(seed, [3]string{req.URL.String(), string(req.Body), fmt.Sprint(req.Public, req.Configured)})
}

const mostRemembered = 1 << 14

// loopGuard notices a repeat in bounded memory: at once among the first
// values, and after those within a few rounds of any loop (Brent's method).
type loopGuard struct {
	first        map[uint64]struct{}
	count        uint64
	last, anchor uint64
}

func (g *loopGuard) repeats(value uint64) bool {
	if _, seen := g.first[value]; seen || g.count > 0 && (value == g.last || value == g.anchor) {
		return true
	}
	if g.first == nil {
		g.first = map[uint64]struct{}{}
	}
	if len(g.first) < mostRemembered {
		g.first[value] = struct{}{}
	}
	g.last = value
	g.count++
	if g.count&(g.count-1) == 0 {
		g.anchor = value
	}
	return false
}
