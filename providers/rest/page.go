package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// page is a response from the source's URL.
type page struct {
	name    string // for messages
	number  int
	status  int
	ignored bool
	url     *url.URL // after redirects
	// bare is set when the answer held no document.
	bare *providers.BareAnswer
	// documents wait to be delivered. Streamed ones already have been.
	documents []providers.Document
	// poll is set when the page is polled for; pending says what was found instead of what it waits for.
	poll    *providers.Poll
	pending string
	// rejected is the error of whoever was handed a streamed document. It is not
	// the request's, and never retried, though a database's may look like a cut body.
	rejected error

	// The rest is filled in for pagination.
	records  int
	digest   uint64
	marker   schema.Raw // the next link, the token or the total
	stopFlag schema.Raw // what stop_when found
	stop     bool
	// promise names the page whose flag said that there is more, until records or a flag settle that.
	promise string
}

// fetchPage requests a page, the first until the source's own poll is content.
// Unless the source streams, several can be fetched at once.
func (r *reading) fetchPage(ctx context.Context, req web.Request, number int) (p *page, err error) {
	if number == 1 && r.ownPoll != nil {
		err = r.repeat(ctx, req, func() (pending string, err error) {
			p, err = r.requestPage(ctx, req, number, r.ownPoll)
			return p.pending, err
		})
	} else {
		p, err = r.requestPage(ctx, req, number, nil)
	}
	if err == nil {
		r.checkRedirect(req, p)
	}
	return p, err
}

// requestPage makes one call. It returns a page beside an error too.
func (r *reading) requestPage(ctx context.Context, req web.Request, number int, poll *providers.Poll) (*page, error) {
	c := &call{sender: r.sender, request: req, retries: r.spec.Retries, ignore: r.spec.IgnoreStatus, stream: r.options.Stream}
	if r.spec.Pagination != nil {
		c.step = "page " + strconv.Itoa(number)
		if end := r.spec.Pagination.EndStatus; end != 0 && number > 1 {
			c.ignore = append([]int{end}, c.ignore...)
		}
	}
	p := &page{name: c.name()}
	err := c.do(ctx, func(reply *reply) error {
		*p = page{name: p.name, number: number, status: reply.status, ignored: reply.ignored, url: reply.url, poll: poll}
		return r.receivePage(p, reply)
	})
	return p, cmp.Or(err, p.rejected)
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
		r.sender.observe(providers.Activity{Bare: p.bare})
	}
	for _, document := range p.documents {
		if err := r.hand(document); err != nil {
			return err
		}
		r.settleDocument()
	}
	if r.unsettled {
		return fmt.Errorf("%s: status %d without records, though an attempt that broke off had some; run again", p.name, p.status)
	}
	return nil
}

func (r *reading) response(reply *reply) providers.Response {
	response := providers.Response{
		URL:       r.sender.showURL(reply.url),
		Name:      lastSegment(reply.url.Path),
		Status:    reply.status,
		Headers:   r.sender.showHeaders(reply.header),
		FetchedAt: reply.sentAt,
	}
	if !strings.Contains(response.URL, lastSegment(reply.url.EscapedPath())) {
		response.Name = secret.Mask
	}
	return response
}

func lastSegment(urlPath string) string {
	_, name := path.Split(strings.TrimRight(urlPath, "/"))
	return name
}
