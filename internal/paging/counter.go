package paging

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// How many empty pages in a row paging goes past. An API that filters after
// cutting its pages has some, but one with an inflated total has nothing else.
const (
	mostEmptyBeforeTotal = 5
	mostEmptyUnderFlag   = 50
)

// counter pages by offset or page number.
type counter struct {
	Listing
	unit          Unit
	countsFromOne bool // and not from 0

	position int64 // the offset or page number that is due
	end      int64 // the position after the last, by the latest total; 0 while unknown
	size     int   // of the largest page
	uneven   bool  // pages differ in size, so positions cannot be foreseen

	// The rest is evidence on whether the listing is whole.
	total, received int64
	emptyInRow      int
	shortAt         string // the first page that ended short of the total
	silentAt        string // the first page that had neither the promised records nor a flag
	shrinkage       string
}

func (c *counter) Next(previous *Page) (Step, error) {
	if previous == nil {
		c.position = int64(c.Start)
		return c.step(Possible)
	}
	c.pass(previous)
	switch {
	case previous.Records == 0 && c.looksPastEmpty(previous):
		return c.step(Unlikely)
	case previous.Records == 0:
		return Step{}, nil
	case c.position < c.end:
		return c.step(Certain)
	case c.position > c.end:
		// The total is unknown or was wrong, so only an empty page ends the listing.
		return c.step(Possible)
	case previous.Promise != "":
		return c.step(Unlikely) // the total says that this is all, and the flag that it is not
	}
	return Step{}, nil
}

func (c *counter) step(odds Odds) (Step, error) {
	request, err := c.At(web.Number(c.position))
	return Step{Request: request, Odds: odds}, err
}

// span is how far a page of so many records moves the position.
func (c *counter) span(records int) int64 {
	if c.unit == Pages {
		return 1
	}
	return int64(records)
}

// pass moves the position past p.
func (c *counter) pass(p *Page) {
	if p.Records == 0 {
		if c.totalPromises(p) {
			c.shortAt = cmp.Or(c.shortAt, p.Name)
		}
		if p.Promise != "" && p.Promise != p.Name {
			c.silentAt = cmp.Or(c.silentAt, p.Name)
		}
		c.emptyInRow++
		c.uneven = true
		c.position += c.span(cmp.Or(c.size, c.Size, 1))
		return
	}
	c.emptyInRow = 0
	c.uneven = c.uneven || p.Number > 1 && p.Records != c.size
	c.size = max(c.size, p.Records)
	c.received += int64(p.Records)
	c.position += c.span(p.Records)
}

func (c *counter) looksPastEmpty(p *Page) bool {
	switch {
	case c.Action:
		return false
	case p.Promise != "":
		return c.emptyInRow <= mostEmptyUnderFlag
	}
	return c.position < c.end && c.emptyInRow <= mostEmptyBeforeTotal
}

// totalPromises reports whether the total says that p, the page that is due, has records.
func (c *counter) totalPromises(p *Page) bool {
	isOnlyPage := p.Number == 1 && c.end-c.position <= c.span(0) // some APIs count an empty list as one page
	return c.position < c.end && !isOnlyPage
}

func (c *counter) Foresee(steps int) (web.Request, bool) {
	position := c.position + int64(steps)*c.span(c.size)
	request, err := c.At(web.Number(position))
	return request, err == nil && !c.uneven && position < c.end
}

func (c *counter) Miscount(last *Page) string {
	if last.Stops {
		c.pass(last)
		if last.Records > 0 && c.position < c.end {
			c.shortAt = cmp.Or(c.shortAt, last.Name)
		}
	}
	switch {
	case c.shortAt != "" && c.unit == Records:
		return fmt.Sprintf("%s: the total is %d records, but only %d came, so records may be missing", c.shortAt, c.total, c.received)
	case c.shortAt != "":
		return fmt.Sprintf("%s: the total is %d pages, but not all had records, so records may be missing", c.shortAt, c.total)
	case c.silentAt != "" && last.Promise == "":
		return c.silentAt + " had neither records nor the flag of stop_when, so its records may be missing"
	case c.shrinkage != "":
		return c.shrinkage + ". When a record leaves the list, the rest move up, so records may be missing"
	}
	return ""
}

func (c *counter) NoteTotal(p *Page) (shouldHaveRecords bool, err error) {
	if !p.Marker.IsEmpty() {
		err = c.readTotal(p)
	} else if p.Number == 1 && p.Records > 0 && (c.Path != nil || c.Header != "") {
		c.Warn("%s: the total is unknown because %s; reading on to a page without records", p.Name, c.Describe(p.Marker))
	}
	return c.totalPromises(p), err
}

func (c *counter) readTotal(p *Page) error {
	total, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(p.Marker.Text), ".0"), 10, 64)
	switch {
	case err != nil:
		return fmt.Errorf("the total must be a whole number, but %s", c.Describe(p.Marker))
	case total <= 0 && p.Records > 0:
		return nil // how some APIs say that they did not count
	case total < c.total && p.Records == 0:
		return nil // a page that lost its records has often lost its count too
	case total < c.total && c.shrinkage == "":
		c.shrinkage = fmt.Sprintf("%s: the total fell from %d to %d during paging", p.Name, c.total, total)
	case total > c.total && c.total > 0:
		c.Observe(providers.Activity{Unsteady: fmt.Sprintf("%s: the total rose from %d to %d during paging", p.Name, c.total, total)})
	}
	c.total, c.end = total, total
	if c.countsFromOne {
		c.end++
	}
	if p.Number == 1 && c.unit == Pages {
		c.Observe(providers.Activity{TotalPages: total})
	} else if p.Number == 1 {
		c.Observe(providers.Activity{TotalRecords: total})
	}
	return nil
}
