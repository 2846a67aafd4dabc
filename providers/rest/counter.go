package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// How many empty pages in a row paging goes past. An API that filters after
// cutting its pages has some, but one with an inflated total has nothing else.
const (
	mostEmptyBeforeTotal = 5
	mostEmptyUnderFlag   = 50
)

// counter pages by offset or page number. Once it knows the total, it fetches ahead.
type counter struct {
	*reading
	paging *providers.Pagination
	first  web.Request

	position int64 // the offset or page number that is due
	end      int64 // the position after the last, by the latest total; 0 while unknown
	size     int   // of the largest page
	// single is set once positions cannot be foreseen, or pages held in memory.
	single bool
	ahead  prefetcher

	// The rest is evidence on whether the listing is whole.
	total, received int64
	emptyInRow      int
	shortAt         string // the first page that ended short of the total
	isPastTotal     bool   // and goes on only because the flag says more
	silentAt        string // the first page that had neither the promised records nor a flag
	shrinkage       string
}

func newCounter(r *reading, first web.Request) *counter {
	paging := r.spec.Pagination
	return &counter{
		reading:  r,
		paging:   paging,
		first:    first,
		position: int64(paging.Start),
		single:   r.fetch.Pages < 2 || r.options.Stream || r.spec.Action,
	}
}

func (c *counter) fetch(ctx context.Context, number int) (*page, error) {
	p, err := c.fetchDue(ctx, number)
	if err != nil || p.ignored {
		return p, err
	}
	if err := c.noteTotal(p); err != nil {
		return nil, fmt.Errorf("%s: %w", p.name, err)
	}
	if p.records > 0 || p.stop || c.spec.Action || !c.totalPromises(p) {
		return p, nil
	}
	// An overloaded server answers a page without records now and then.
	again, err := c.fetchAt(ctx, c.position, number)
	if err != nil && (c.unsettled || ctx.Err() != nil) {
		return nil, err
	}
	if err != nil || again.ignored {
		return p, nil
	}
	return again, c.noteTotal(again)
}

// totalPromises reports whether the total says that p, the page that is due, has records.
func (c *counter) totalPromises(p *page) bool {
	isOnlyPage := p.number == 1 && c.end-c.position <= c.span(0) // some APIs count an empty list as one page
	return c.position < c.end && !isOnlyPage
}

func (c *counter) fetchDue(ctx context.Context, number int) (*page, error) {
	for !c.single && c.ahead.len() < c.reading.fetch.Pages {
		steps := c.ahead.len()
		position := c.position + int64(steps)*c.span(c.size)
		if position >= c.end || c.paging.MaxPages > 0 && number+steps > c.paging.MaxPages {
			break
		}
		c.ahead.start(ctx, func(ctx context.Context) (*page, error) { return c.fetchAt(ctx, position, number+steps) })
	}
	if c.ahead.len() > 0 {
		return c.ahead.next()
	}
	return c.fetchAt(ctx, c.position, number)
}

func (c *counter) fetchAt(ctx context.Context, position int64, number int) (*page, error) {
	req, err := c.first.WithParam(c.paging.In, c.paging.Param, numberValue(position))
	if err == nil {
		req, err = withSize(req, c.paging)
	}
	if err != nil {
		return nil, err
	}
	return c.fetchPage(ctx, req, number)
}

// span is how far a page of so many records moves the position.
func (c *counter) span(records int) int64 {
	if c.paging.Kind == "page" {
		return 1
	}
	return int64(records)
}

func (c *counter) mayEndWith(status int) bool {
	return c.position >= c.end && (status == c.paging.EndStatus || status == http.StatusNotFound || status == http.StatusRequestedRangeNotSatisfiable)
}

func (c *counter) advance(p *page) (more bool, err error) {
	if p.records == 0 {
		return c.passEmpty(p), nil
	}
	c.emptyInRow, c.isPastTotal = 0, false
	if p.number > 1 && p.records != c.size {
		c.fetchSingly()
	}
	c.size = max(c.size, p.records)
	c.received += int64(p.records)
	c.position += c.span(p.records)
	switch {
	case p.stop && c.position < c.end:
		c.shortAt = cmp.Or(c.shortAt, p.name)
		return false, nil
	case p.stop:
		return false, nil
	case p.number == c.paging.MaxPages && c.position < c.end:
		return false, tooManyPages(c.paging)
	case c.position == c.end && p.promise != "":
		c.isPastTotal = true
		return true, nil
	}
	// A total that has been passed was wrong, so only an empty page ends the listing.
	return c.position != c.end, nil
}

// passEmpty reports whether paging goes on after a page without records.
func (c *counter) passEmpty(p *page) bool {
	c.emptyInRow++
	if p.promise != "" && p.promise != p.name {
		c.silentAt = cmp.Or(c.silentAt, p.name)
	}
	if c.totalPromises(p) {
		c.shortAt = cmp.Or(c.shortAt, p.name)
	}
	if p.stop || c.spec.Action {
		return false
	}
	c.fetchSingly()
	c.position += c.span(cmp.Or(c.size, c.paging.Size, 1))
	if p.promise != "" {
		return c.emptyInRow <= mostEmptyUnderFlag
	}
	return c.position < c.end && c.emptyInRow <= mostEmptyBeforeTotal
}

func (c *counter) fetchSingly() {
	c.single = true
	if c.paging.Kind == "offset" {
		c.ahead.discard()
	}
}

func (c *counter) isProbing() bool { return c.emptyInRow > 0 || c.isPastTotal }

func (c *counter) reportDoubts(promise string) {
	if promise != "" {
		c.sender.doubt(providers.CutShort, "%s: %s says that there is more, but no more records came",
			promise, place(c.paging.StopWhen.Path, c.paging.StopWhen.Header))
	}
	switch {
	case c.shortAt != "" && c.paging.Kind == "offset":
		c.sender.doubt(providers.Miscounted, "%s: the total is %d records, but only %d came, so records may be missing", c.shortAt, c.total, c.received)
	case c.shortAt != "":
		c.sender.doubt(providers.Miscounted, "%s: the total is %d pages, but not all had records, so records may be missing", c.shortAt, c.total)
	case c.silentAt != "" && promise == "":
		c.sender.doubt(providers.Miscounted, "%s had neither records nor the flag of stop_when, so its records may be missing", c.silentAt)
	case c.shrinkage != "":
		c.sender.doubt(providers.Miscounted, "%s. When a record leaves the list, the rest move up, so records may be missing", c.shrinkage)
	}
}

func (c *counter) noteTotal(p *page) error {
	at := format.Condition{Path: c.paging.Path, Header: c.paging.Header}
	if p.marker.IsEmpty() {
		if p.number == 1 && p.records > 0 && (at.Path != nil || at.Header != "") {
			c.sender.warn("%s: the total is unknown because %s; reading on to a page without records", p.name, c.state(at, p.marker))
		}
		return nil
	}
	total, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(p.marker.Text), ".0"), 10, 64)
	if err != nil {
		return fmt.Errorf("the total must be a whole number, but %s", c.state(at, p.marker))
	}
	if total <= 0 && p.records > 0 {
		return nil // how some APIs say that they did not count
	}
	if total < c.total && p.records == 0 {
		return nil // a page that lost its records has often lost its count too
	}
	if total < c.total && c.shrinkage == "" {
		c.shrinkage = fmt.Sprintf("%s: the total fell from %d to %d during paging", p.name, c.total, total)
	}
	c.total = total
	// Offsets count from 0 and pages from 1, unless start says the opposite.
	c.end = total
	if c.paging.Start == 1 || c.paging.Kind == "page" && c.paging.Start > 1 {
		c.end++
	}
	if p.number == 1 && c.paging.Kind == "page" {
		c.sender.observe(providers.Activity{TotalPages: total})
	} else if p.number == 1 {
		c.sender.observe(providers.Activity{TotalRecords: total})
	}
	return nil
}
