package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// receivePage fills in p from one attempt's reply.
func (r *reading) receivePage(p *page, reply *reply, poll *providers.Poll) error {
	headers := answer{header: reply.header}
	if reply.ignored || reply.status == http.StatusNoContent {
		return r.receiveNothing(p, reply, poll)
	}
	if poll != nil && poll.Until.Path == nil {
		// While a header says to wait, the body may be anything.
		if err := r.inspect(p, headers, poll); err != nil || p.pending != "" {
			return err
		}
	}
	if r.spec.Action && !r.judgedByBody && r.spec.Pagination == nil {
		// The action is done; a body that breaks off is no reason to do it again.
		_, _ = reply.buffer(headSize)
		return r.inspect(p, headers, poll)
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
	if reply.whole && len(reply.start) == 0 && poll != nil && poll.Until.Path != nil {
		return r.inspect(p, headers, poll)
	}
	return r.receiveDocuments(p, reply, options, poll)
}

// receiveNothing takes an answer that has no document, and so no records.
func (r *reading) receiveNothing(p *page, reply *reply, poll *providers.Poll) error {
	p.bare = &providers.BareAnswer{Response: r.response(reply), Origin: p.name, Ignored: p.ignored && p.number == 1}
	return r.inspect(p, answer{header: reply.header}, poll)
}

// receiveDocuments parses the body: one document, or those of an archive.
func (r *reading) receiveDocuments(p *page, reply *reply, options format.Options, poll *providers.Poll) error {
	headers := answer{header: reply.header}
	streamed := 0
	for document, err := range format.Open(r.sender.inputOf(reply, options.Stream), options) {
		switch {
		case err == nil:
			if streamed > 0 {
				r.settleDocument()
			}
			if document.Streamed {
				streamed++
			}
			err = r.receiveDocument(p, reply, document, poll)
		case r.spec.Action && r.spec.Pagination == nil,
			// A later page of lines can say that there are none only by being empty.
			p.number > 1 && errors.Is(err, format.ErrEmpty) && (options.Format == format.NDJSON || options.Format == format.CSV):
			return r.receiveNothing(p, reply, poll)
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
		document.Response.Name = r.sender.secrets.ScrubKnown(parsed.Entry)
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

func readWhole(reply *reply, limit int64) error {
	if reply.length <= limit {
		if whole, err := reply.keep(limit); whole || err != nil {
			return err
		}
	}
	return &failure{
		cause: fmt.Errorf("the response is larger than max_response_size (%s)", humanize.IBytes(uint64(limit))),
		hint:  "Set stream = true to load it in flat memory, or raise max_response_size",
	}
}

func (s *sender) inputOf(reply *reply, stream bool) format.Input {
	in := format.Input{Body: reply, ContentType: reply.header.Get("Content-Type"), Scrub: s.secrets.Scrub}
	if !stream {
		in.Body = reply.kept()
	}
	if !reply.unpacked {
		in.Name = lastSegment(reply.url.Path)
	}
	return in
}
