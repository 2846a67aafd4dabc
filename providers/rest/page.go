package rest

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"path"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// page is a response from the source's URL.
type page struct {
	paging.Page
	status  int
	ignored bool
	verdict error // of ignore_when, if that is why it is ignored
	// bare is set when the answer held no document.
	bare *providers.BareAnswer
	// documents wait to be delivered. Streamed ones already have been.
	documents []providers.Document
	// polled is set when the page is polled for; pending says what was found instead of what it waits for.
	polled  bool
	pending string
	// rejected is the error of whoever was handed a streamed document. It is not
	// the request's, and never retried, though a database's may look like a cut body.
	rejected error

	// The rest is filled in for pagination.
	digest   uint64     // of its records
	stopFlag schema.Raw // what stop_when found
	retried  bool       // the server may have answered an earlier attempt too
	dropped  int        // records that came with an answer for which a condition held
}

// fetchPage requests a page, the first until the source's own poll is content. It returns
// a page beside an error too. Unless the source streams, several can be fetched at once.
func (r *reading) fetchPage(ctx context.Context, req web.Request, number int) (*page, error) {
	unsent := call{sender: r.sender, request: req, retries: r.spec.Retries, ignore: r.spec.IgnoreStatus, stream: r.options.Stream}
	unsent.reconsider = func(reply *reply) error { return r.judgeRefusal(reply, true) }
	if r.spec.Pagination != nil {
		unsent.step = "page " + strconv.Itoa(number)
		if end := r.spec.Pagination.EndStatus; end != 0 && number > 1 {
			unsent.ignore = append([]int{end}, unsent.ignore...)
		}
	}
	p := &page{}
	err := r.repeat(ctx, req, func() (pending string, err error) {
		c := unsent
		hasDropped := false
		err = c.do(ctx, func(reply *reply) error {
			hasDropped = hasDropped || p.dropped > 0
			*p = page{status: reply.StatusCode, ignored: reply.ignored}
			p.Page = paging.Page{Name: c.name(), Number: number, URL: reply.Request.URL, Header: reply.Header}
			p.polled = number == 1 && r.pollsItself
			return r.receivePage(p, reply)
		})
		p.retried = c.budget.retries > 0 || hasDropped
		return p.pending, cmp.Or(err, p.rejected)
	})
	if err == nil {
		r.checkRedirect(req, p)
	}
	return p, err
}

func (r *reading) hand(document providers.Document) error {
	document.Response.Number, document.Retried = r.delivered+1, r.unsettled
	r.unsettled = true
	return r.deliver(document)
}

func (r *reading) settleDocument() {
	r.delivered++
	r.unsettled = false
}

func (r *reading) deliverPage(p *page) error {
	if p.bare != nil {
		r.sender.Observe(providers.Activity{Bare: p.bare})
	}
	for _, document := range p.documents {
		if err := r.hand(document); err != nil {
			return err
		}
		r.settleDocument()
	}
	if r.unsettled {
		return fmt.Errorf("%s: status %d without records, though an attempt that broke off had some; run again", p.Name, p.status)
	}
	return nil
}

func (r *reading) response(reply *reply) providers.Response {
	response := providers.Response{
		URL:       r.sender.showURL(reply.Request.URL),
		Name:      lastSegment(reply.Request.URL.Path),
		Status:    reply.StatusCode,
		Headers:   r.sender.showHeaders(reply.Header),
		FetchedAt: reply.sentAt,
	}
	if !strings.Contains(response.URL, lastSegment(reply.Request.URL.EscapedPath())) {
		response.Name = secret.Mask
	}
	return response
}

func lastSegment(urlPath string) string {
	_, name := path.Split(strings.TrimRight(urlPath, "/"))
	return name
}

// noteMarks takes the link, token or total of a, and the flag of stop_when.
func (p *page) noteMarks(spec *providers.Pagination, a answer) (err error) {
	p.Marker, err = a.value(spec.Path, spec.Header)
	if err == nil && spec.StopWhen != nil {
		p.stopFlag, p.Stops, err = a.test(*spec.StopWhen)
	}
	return err
}

// notePaging adds what one document of p says about the listing.
func (p *page) notePaging(spec *providers.Pagination, a answer) error {
	if err := p.noteMarks(spec, a); err != nil || a.document == nil {
		return err
	}
	records, err := a.document.Count()
	if err != nil {
		return err
	}
	p.Records += records
	p.digest = maphash.Comparable(seed, [2]uint64{p.digest, a.document.Digest()})
	return nil
}

// promisesMore reports whether the flag in stop_when says that more pages
// follow p. Any other value there, such as a count or a status, promises nothing.
func (p *page) promisesMore(stopWhen *format.Condition) bool {
	if p.Stops || stopWhen == nil {
		return false
	}
	isFieldOfRecord := stopWhen.Path != nil && strings.Contains(stopWhen.Path.String(), "*")
	if isFieldOfRecord {
		return false
	}
	switch strings.ToLower(p.stopFlag.Text) {
	case "true", "false", "yes", "no", "y", "n":
		return true
	case "0", "1":
		isCountOfRecords := p.stopFlag.Text == strconv.Itoa(p.Records)
		return !isCountOfRecords
	}
	return false
}
