package rest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// This file decides whether a listing goes on after a page for which its pager knows a next one.

// advance settles what is due after p.
func (w *walk) advance(p *page) error {
	if w.StopAt.Cursor && w.fetch.IsPastCursor != nil && w.fetch.IsPastCursor() {
		w.last.Promise = "" // there is more, and none of it is wanted
		return nil
	}
	next, err := w.pager.Next(&p.Page)
	if err != nil || next.Ends() {
		w.due = next
		return err
	}
	request := fingerprint(next.Request)
	// An API that keeps the place itself gives the same token or link for every page.
	w.isSameRequest = request == w.sent.last && w.totaller == nil && !w.spec.Action
	switch {
	case w.endsAt(p, next):
		return nil
	case !w.isSameRequest && w.sent.repeats(request):
		return errors.New("the next request would repeat an earlier one, so paging would never end. If a field marks the last page, name it in stop_when")
	case w.StopAt.ShortPage && p.Number == 1 && p.Records < w.Size && next.Odds == paging.Possible && p.Promise == "":
		next.Odds, w.testsShortPage = paging.Unlikely, true // the server's pages may all be smaller than was asked for
	case p.Number == w.MaxPages && next.Odds == paging.Certain && !w.endsAtEmptyPage():
		return w.tooManyPages()
	}
	w.due = next
	return nil
}

// endsAt reports whether p is the last page for being empty or short.
func (w *walk) endsAt(p *page, next paging.Step) bool {
	isCounted := w.totaller != nil
	if p.Records == 0 {
		// Where pages are counted, the pager goes past an empty one only if more has been promised.
		return w.endsAtEmptyPage() && !isCounted
	}
	isPromised := p.Promise != "" || isCounted && next.Odds == paging.Certain
	// Only a larger page shows that one is short, since a server may send fewer records than were asked for.
	isShort := p.Records < w.largest && (w.Size == 0 || p.Records < w.Size)
	return w.StopAt.ShortPage && isShort && !isPromised
}

func (w *walk) endsAtEmptyPage() bool {
	return w.isSameRequest || w.StopAt.EmptyPage || w.StopAt.ShortPage
}

var pastEndStatuses = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable, http.StatusUnprocessableEntity}

// isPastEnd reports whether err is how APIs answer past their last page. Nothing
// else raises a doubt after a short first page, so any other error must fail the load.
func isPastEnd(p *page, err error, endStatus int) bool {
	f, isRequest := errors.AsType[*failure](err)
	switch {
	case errors.As(err, new(*authError)):
		return false
	case isRequest:
		return errors.Is(err, format.ErrEmpty) || errors.Is(err, errStatus) && slices.Contains(pastEndStatuses, f.status)
	case p != nil && p.ignored:
		return p.status == endStatus || slices.Contains(pastEndStatuses, p.status)
	}
	return errors.Is(err, errRepeated)
}

// doubtIgnoredStart catches an ignore_when that holds for a first page which announces more.
func (w *walk) doubtIgnoredStart(p *page) {
	if p.verdict == nil || p.Number > 1 || p.Stops || p.Promise != "" { // a promise raises its own doubt
		return
	}
	announcesMore, hint := false, ""
	if w.totaller != nil {
		announcesMore, _ = w.totaller.NoteTotal(&p.Page) // what is no total announces nothing
	} else if next, err := w.pager.Next(&p.Page); err == nil && !next.Ends() {
		announcesMore = !w.endsAtEmptyPage() && fingerprint(next.Request) != w.sent.last
		hint = `. If the API gives a link or token even when it has no records, set stop_at = ["empty_page"] in pagination`
	}
	if announcesMore {
		w.sender.doubt(providers.CutShort, "%s: %v, but the page announces more, which was not asked for%s", p.Name, p.verdict, hint)
	}
}

// mayScroll reports whether p, by giving back the token that asked for it, looks like a page of an API that keeps the place itself.
func (w *walk) mayScroll(p *page) bool {
	// An empty last page does that in other APIs too, whose earlier tokens have differed.
	return w.isSameRequest && (p.Records > 0 || p.Number == 2)
}

// explainRefusal adds to the error of a page that may have been asked for past the end.
func (w *walk) explainRefusal(err error) error {
	f, isRequest := errors.AsType[*failure](err)
	if w.testsShortPage && isRequest && f.remedy == hopeless && !errors.As(err, new(*authError)) {
		return fmt.Errorf("%w. The page before was short; if the API answers so past its last page, say so with end_status or ignore_when", err)
	}
	followsEmptyPage := w.last.Number > 0 && w.last.Records == 0 && w.totaller == nil
	if !isRequest || !followsEmptyPage || f.status != http.StatusBadRequest && f.status != http.StatusNotFound {
		return err
	}
	return fmt.Errorf(`%w. The page before had no records; if that is the end, set stop_at = ["empty_page"] in pagination`, err)
}
