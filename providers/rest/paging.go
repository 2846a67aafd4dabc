package rest

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// notePaging adds what one document of p says about the listing.
func (p *page) notePaging(paging *providers.Pagination, a answer) (err error) {
	if paging.Kind == "next_link" && paging.Path == nil {
		p.marker = nextLink(a.header, cmp.Or(paging.Header, "Link"))
	} else if p.marker, err = a.value(paging.Path, paging.Header); err != nil {
		return err
	}
	if paging.StopWhen != nil {
		if p.stopFlag, p.stop, err = a.test(*paging.StopWhen); err != nil {
			return err
		}
	}
	if a.document == nil {
		return nil
	}
	records, err := a.document.Count()
	if err != nil {
		return err
	}
	p.records += records
	p.digest = maphash.Comparable(seed, [2]uint64{p.digest, a.document.Digest()})
	return nil
}

// pager walks one listing.
type pager interface {
	// fetch gets the page that is due, which is the number-th.
	fetch(ctx context.Context, number int) (*page, error)
	// advance moves past p, and reports whether another page is due.
	advance(p *page) (more bool, err error)
	// mayEndWith reports whether an ignored status can mean "past the last page".
	mayEndWith(status int) bool
}

func (r *reading) readPages(ctx context.Context, first request) error {
	paging := r.spec.Pagination
	var pages pager
	switch paging.Kind {
	case "offset", "page":
		counter := newCounter(r, first)
		defer counter.ahead.discard()
		pages = counter
	default:
		pages = &follower{reading: r, first: first, due: first}
	}

	var seen loopGuard
	for number := 1; ; number++ {
		p, err := pages.fetch(ctx, number)
		if err != nil {
			return err
		}
		switch {
		case p.ignored && number > 1 && !pages.mayEndWith(p.status):
			return fmt.Errorf("%s: status %d %s in the middle of the listing. ignore_status does not cover it, because the rest of the records would be missing",
				p.name, p.status, http.StatusText(p.status))
		case p.records > 0 && seen.repeats(p.digest):
			return fmt.Errorf("%s: the same records came on an earlier page, so the server seems to ignore %s. Check pagination against the API's documentation",
				p.name, describeParam(paging))
		case paging.MaxPages > 0 && number > paging.MaxPages && p.records > 0:
			return fmt.Errorf("%s: %w", p.name, tooManyPages(paging))
		}
		if err := r.deliverPage(p); err != nil || p.stop || p.ignored {
			return err
		}
		more, err := pages.advance(p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if !more {
			return nil
		}
	}
}

func tooManyPages(paging *providers.Pagination) error {
	return fmt.Errorf("the listing has more pages than max_pages (%d). Raise it, or ask for less", paging.MaxPages)
}

func describeParam(paging *providers.Pagination) string {
	if paging.Kind == "next_link" {
		return "its own next link"
	}
	return fmt.Sprintf("%q in the %s", paging.Param, cmp.Or(paging.In, "query"))
}

// withSize adds the page size, if one is configured.
func withSize(req request, paging *providers.Pagination) (request, error) {
	if paging.SizeParam == "" || paging.Size <= 0 {
		return req, nil
	}
	return req.withParam(paging.In, paging.SizeParam, numberValue(int64(paging.Size)))
}

func numberValue(n int64) schema.Raw {
	return schema.Raw{Kind: schema.Number, Text: strconv.FormatInt(n, 10)}
}
