package rest

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// counter pages by offset or page number. Once it knows the total, it fetches ahead.
type counter struct {
	*reading
	paging *providers.Pagination
	first  request

	position int64 // the offset or page number that is due
	end      int64 // the position after the last, by the latest total; 0 while unknown
	size     int   // of the first page
	// single is set once positions cannot be foreseen, or pages held in memory.
	single bool
	ahead  prefetcher
}

func newCounter(r *reading, first request) *counter {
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
	req, err := c.first.withParam(c.paging.In, c.paging.Param, numberValue(position))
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
	if err := c.noteTotal(p); err != nil {
		return false, err
	}
	if p.records == 0 {
		if c.position < c.end && (p.number > 1 || c.end-c.position > c.span(0)) {
			c.sender.warn("%s: paging ends at a page without records, although the total promises more; records may be missing", p.name)
		}
		return false, nil
	}
	if p.number == 1 {
		c.size = p.records
	}
	if p.records != c.size && !c.single {
		c.single = true
		if c.paging.Kind == "offset" {
			c.ahead.discard()
		}
	}
	c.position += c.span(p.records)
	if p.number == c.paging.MaxPages && c.position < c.end {
		return false, tooManyPages(c.paging)
	}
	// A total that has been passed was wrong, so only an empty page ends the listing.
	return c.position != c.end, nil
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
