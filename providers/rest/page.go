package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// page is a response from the source's URL.
type page struct {
	name    string // for messages
	status  int
	ignored bool
	url     *url.URL
	// documents wait to be delivered. Streamed ones already have been.
	documents []providers.Document
	// pending says what a poll found instead of what it waits for.
	pending string

	// The rest is filled in for pagination.
	records  int
	digest   uint64
	marker   schema.Raw // the next link, the token or the total
	stopFlag schema.Raw // what stop_when found
	stop     bool
}

// fetchPage requests a page, the first until the source's own poll is content.
// Unless the source streams, several can be fetched at once.
func (r *reading) fetchPage(ctx context.Context, req request, number int) (*page, error) {
	var p *page
	var poll *providers.Poll
	if number == 1 {
		poll = r.ownPoll
	}
	request := func() (string, error) {
		c := &call{sender: r.sender, request: req, retries: r.spec.Retries, ignore: r.spec.IgnoreStatus, stream: r.options.Stream}
		if r.spec.Pagination != nil {
			c.step = "page " + strconv.Itoa(number)
		}
		p = &page{name: c.name()}
		c.handle = func(reply *reply) error {
			*p = page{name: p.name, status: reply.status, ignored: reply.ignored, url: reply.url}
			return explainBody(r.receivePage(p, reply, poll), reply)
		}
		err := c.do(ctx)
		return p.pending, err
	}
	var err error
	if poll != nil {
		err = r.repeat(ctx, req, request)
	} else {
		_, err = request()
	}
	return p, err
}

func (r *reading) receivePage(p *page, reply *reply, poll *providers.Poll) error {
	headers := answer{header: reply.header}
	if reply.ignored || reply.status == http.StatusNoContent {
		return r.inspect(p, headers, poll)
	}
	if poll != nil && poll.Until.Path == nil {
		// While a header says to wait, the body may be anything.
		if err := r.inspect(p, headers, poll); err != nil || p.pending != "" {
			return err
		}
	}
	options := r.options
	var err error
	if !options.Stream {
		err = readWhole(reply, options.MaxSize)
	} else if r.judgedByBody {
		// Errors and progress reports are short, and must not be taken for records.
		_, err = reply.buffer(headSize)
		options.Stream = !reply.whole
	} else {
		err = r.judge(headers)
	}
	if err != nil {
		return err
	}
	unread := r.spec.Action && !r.judgedByBody && r.spec.Pagination == nil
	if unread || reply.whole && len(reply.start) == 0 && poll != nil && poll.Until.Path != nil {
		return r.inspect(p, headers, poll)
	}

	streamed := 0
	for document, err := range format.Open(inputOf(reply, options.Stream), options) {
		switch {
		case err == nil:
			if streamed > 0 {
				r.settleDocument()
			}
			if document.Streamed {
				streamed++
			}
			err = r.receiveDocument(p, reply, document, poll)
		case r.spec.Action && r.spec.Pagination == nil:
			return r.inspect(p, headers, poll)
		default:
			err = cmp.Or(r.judge(headers), err)
		}
		if streamed > 1 && (err != nil || p.pending != "") {
			return lastAttempt(err, p.pending)
		}
		if err != nil || p.pending != "" {
			return err
		}
	}
	if streamed > 0 {
		r.settleDocument()
	}
	return nil
}

// lastAttempt ends an archive of which some entries were delivered for good.
func lastAttempt(err error, pending string) error {
	if _, ok := errors.AsType[foreign](err); ok {
		return err
	}
	return &failure{cause: cmp.Or(err, errors.New(pending))}
}

func (r *reading) receiveDocument(p *page, reply *reply, parsed *format.Document, poll *providers.Poll) error {
	document := providers.Document{Document: parsed, Origin: p.name, Response: r.response(reply)}
	if parsed.Entry != "" {
		document.Response.Name = r.sender.secrets.Scrub(parsed.Entry)
		document.Origin += ", entry " + document.Response.Name
	}
	if parsed.Streamed {
		if err := r.hand(document); err != nil {
			return blameStream(err, parsed)
		}
	}
	if err := r.inspect(p, answer{reply.header, parsed}, poll); err != nil || p.pending != "" {
		return err
	}
	if !parsed.Streamed && !r.spec.Action {
		p.documents = append(p.documents, document)
	}
	return nil
}

// blameStream tells a body that broke from the receiver's own errors, which
// are never retried, though a database's may look like a cut body too.
func blameStream(err error, streamed *format.Document) error {
	if _, ok := errors.AsType[*failure](err); ok {
		return err
	}
	if _, streamErr := streamed.Count(); streamErr != nil && errors.Is(err, streamErr) {
		return streamErr
	}
	return foreign{err}
}

// inspect applies the conditions to a, and notes in p what pagination needs.
func (r *reading) inspect(p *page, a answer, poll *providers.Poll) (err error) {
	if !p.ignored {
		if err := r.judge(a); err != nil {
			return err
		}
	}
	if poll != nil {
		if p.pending, err = r.checkPoll(a); err != nil || p.pending != "" {
			return err
		}
	}
	if paging := r.spec.Pagination; paging != nil && !p.ignored {
		return p.notePaging(paging, a)
	}
	return nil
}

func (r *reading) hand(document providers.Document) error {
	document.Response.Number, document.Retried = r.delivered+1, r.unsettled
	r.unsettled = true
	err := r.deliver(document)
	if err != nil && !strings.Contains(err.Error(), document.Origin) {
		return fmt.Errorf("%s: %w", document.Origin, err)
	}
	return err
}

func (r *reading) settleDocument() {
	r.delivered++
	r.unsettled = false
}

func (r *reading) deliverPage(p *page) error {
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

func readWhole(reply *reply, limit int64) error {
	if reply.length <= limit {
		if whole, err := reply.buffer(limit); whole || err != nil {
			return err
		}
	}
	return &failure{
		cause: fmt.Errorf("the response is larger than max_response_size (%s)", humanize.IBytes(uint64(limit))),
		hint:  "Set stream = true to load it in flat memory, or raise max_response_size",
	}
}

func inputOf(reply *reply, stream bool) format.Input {
	in := format.Input{Body: reply, ContentType: reply.header.Get("Content-Type")}
	if !stream {
		in.Body = bytes.NewBuffer(reply.start)
	}
	if !reply.unpacked {
		in.Name = lastSegment(reply.url.Path)
	}
	return in
}

// explainBody gives an error of parsing its remedy or hint.
func explainBody(err error, reply *reply) error {
	_, isFailure := errors.AsType[*failure](err)
	_, isForeign := errors.AsType[foreign](err)
	switch {
	case err == nil, isFailure, isForeign:
		return err
	case reply.isHTML():
		return &failure{cause: err, hint: "This is a web page, perhaps a login or a proxy's; check the URL and the source's auth"}
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &failure{cause: err, remedy: transient}
	}
	return err
}
