package rest

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/decant/decant/internal/paging"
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
		next.Odds = paging.Unlikely // unless the server's pages are all smaller than was asked for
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

// mayScroll reports whether p, by giving back the token that asked for it, looks like a page of an API that keeps the place itself.
func (w *walk) mayScroll(p *page) bool {
	// An empty last page does that in other APIs too, whose earlier tokens have differed.
	return w.isSameRequest && (p.Records > 0 || p.Number == 2)
}

// explainRefusal adds to the error of a page that may have been asked for past the end.
func (w *walk) explainRefusal(err error) error {
	f, isRequest := errors.AsType[*failure](err)
	followsEmptyPage := w.last.Number > 0 && w.last.Records == 0 && w.totaller == nil
	if !isRequest || !followsEmptyPage || f.status != http.StatusBadRequest && f.status != http.StatusNotFound {
		return err
	}
	return fmt.Errorf(`%w. The page before had no records; if that is the end, set stop_at = ["empty_page"] in pagination`, err)
}
