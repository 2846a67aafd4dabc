package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// notePaging adds what one document of p says about the listing.
func (p *page) notePaging(paging *providers.Pagination, a answer) (err error) {
	if paging.Kind == "next_link" && paging.Path == nil {
		p.marker = web.NextLink(a.header, cmp.Or(paging.Header, "Link"))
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

// promisesMore reports whether the flag in stop_when says that more pages
// follow p. Any other value there, such as a count or a status, promises nothing.
func (p *page) promisesMore(paging *providers.Pagination) bool {
	if p.stop || paging.StopWhen == nil {
		return false
	}
	isFieldOfRecord := paging.StopWhen.Path != nil && strings.Contains(paging.StopWhen.Path.String(), "*")
	if isFieldOfRecord {
		return false
	}
	switch strings.ToLower(p.stopFlag.Text) {
	case "true", "false", "yes", "no", "y", "n":
		return true
	case "0", "1":
		isCountOfRecords := p.stopFlag.Text == strconv.Itoa(p.records)
		return !isCountOfRecords
	}
	return false
}

// pager walks one listing.
type pager interface {
	// fetch gets the page that is due, which is the number-th.
	fetch(ctx context.Context, number int) (*page, error)
	// advance moves past p, and reports whether another page is due.
	advance(p *page) (more bool, err error)
	// mayEndWith reports whether an ignored status can mean "past the last page".
	mayEndWith(status int) bool
	// isProbing reports whether the page that is due may well lie past the end,
	// where an API may answer with an error, or with an earlier page again.
	isProbing() bool
	// reportDoubts is called when the listing has ended, with the promise that still stands, if any.
	reportDoubts(promise string)
}

func (r *reading) readPages(ctx context.Context, first web.Request) error {
	var pages pager
	switch r.spec.Pagination.Kind {
	case "offset", "page":
		counter := newCounter(r, first)
		defer counter.ahead.discard()
		pages = counter
	default:
		pages = &follower{reading: r, first: first, due: first}
	}

	var seen loopGuard
	var promise string
	for number, more := 1, true; more; number++ {
		p, err := pages.fetch(ctx, number)
		if err == nil {
			err = r.checkPage(p, pages, &seen)
		}
		if err != nil && pages.isProbing() && mayBePastEnd(err) && ctx.Err() == nil && !r.hasStreamedRecords(p) {
			break
		}
		if err != nil {
			return err
		}
		if p.promisesMore(r.spec.Pagination) {
			promise = p.name
		} else if p.records > 0 || p.stop {
			promise = ""
		}
		p.promise = promise
		if more, err = r.takePage(p, pages); err != nil {
			return err
		}
	}
	pages.reportDoubts(promise)
	return nil
}

// mayBePastEnd tells an API that refuses a page from one that is down or refuses the caller.
func mayBePastEnd(err error) bool {
	f, isRequest := errors.AsType[*failure](err)
	return !isRequest || f.remedy == hopeless && f.status != http.StatusUnauthorized && f.status != http.StatusForbidden
}

// hasStreamedRecords reports whether it is too late to disregard p, which may be nil.
func (r *reading) hasStreamedRecords(p *page) bool {
	return r.unsettled || r.options.Stream && p != nil && p.records > 0
}

// checkPage refuses a page that cannot be the next of the listing.
func (r *reading) checkPage(p *page, pages pager, seen *loopGuard) error {
	if p.ignored && p.number > 1 && !pages.mayEndWith(p.status) {
		return fmt.Errorf("%s: status %d %s in the middle of the listing. ignore_status does not cover it, because the rest of the records would be missing",
			p.name, p.status, http.StatusText(p.status))
	}
	if p.records > 0 && seen.repeats(p.digest) {
		return fmt.Errorf("%s: the same records came on an earlier page, so the server seems to ignore %s. Check pagination against the API's documentation",
			p.name, describeParam(r.spec.Pagination))
	}
	return nil
}

// takePage delivers p, and reports whether another page is due.
func (r *reading) takePage(p *page, pages pager) (more bool, err error) {
	paging := r.spec.Pagination
	if paging.MaxPages > 0 && p.number > paging.MaxPages && p.records > 0 {
		return false, fmt.Errorf("%s: %w", p.name, tooManyPages(paging))
	}
	if err := r.deliverPage(p); err != nil {
		return false, err
	}
	if p.ignored {
		r.warnOfIgnoredEnd(p)
		return false, nil
	}
	if p.stop {
		r.warnOfFalseStop(p)
	}
	if more, err = pages.advance(p); err != nil {
		return false, fmt.Errorf("%s: %w", p.name, err)
	}
	return more, nil
}

func (r *reading) warnOfIgnoredEnd(p *page) {
	if p.number > 1 && p.promise == "" && p.status != r.spec.Pagination.EndStatus {
		r.sender.warn("%s: the ignored status %d ends the paging, so any later records are missing. "+
			"If the API answers so past its last page, set end_status = %[2]d in pagination", p.name, p.status)
	}
}

// warnOfFalseStop catches a stop_when that names a flag and forgets equals.
func (r *reading) warnOfFalseStop(p *page) {
	stopWhen := r.spec.Pagination.StopWhen
	if len(stopWhen.Equals) == 0 && p.number == 1 && p.stopFlag.Kind == schema.Bool {
		r.sender.warn("%s: paging ends because %s: without equals, stop_when holds for any value. "+
			"Give it the value that marks the last page, as in equals = false", p.name, r.state(*stopWhen, p.stopFlag))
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
func withSize(req web.Request, paging *providers.Pagination) (web.Request, error) {
	if paging.SizeParam == "" || paging.Size <= 0 {
		return req, nil
	}
	return req.WithParam(paging.In, paging.SizeParam, numberValue(int64(paging.Size)))
}

func numberValue(n int64) schema.Raw {
	return schema.Raw{Kind: schema.Number, Text: strconv.FormatInt(n, 10)}
}
