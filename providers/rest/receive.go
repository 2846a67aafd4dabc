package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// receivePage fills in p from one attempt's reply.
func (r *reading) receivePage(p *page, reply *reply) error {
	err := reply.verdict
	if err == nil {
		err = r.receiveBody(p, reply)
	}
	if !errors.Is(err, errIgnored) {
		return err
	}
	if r.options.Stream && r.unsettled {
		return &failure{cause: err, hint: "Its records have been read already, since it is over 64 KiB. Remove stream = true, or test a header"}
	}
	p.ignored, p.verdict = true, err
	p.bare = &providers.BareAnswer{Response: r.response(reply), Origin: p.Name, Ignored: p.Number == 1, ByCondition: true}
	return nil
}

func (r *reading) receiveBody(p *page, reply *reply) (err error) {
	headers := answer{header: reply.Header}
	if reply.ignored || reply.StatusCode == http.StatusNoContent {
		return r.receiveNothing(p, reply)
	}
	if p.polled && r.spec.Poll.Until.Path == nil {
		// While a header says to wait, the body may be anything.
		if err := r.inspect(p, headers); err != nil || p.pending != "" {
			return err
		}
	}
	if r.spec.Action && !r.judgedByBody && r.spec.Pagination == nil {
		// The action is done; a body that breaks off is no reason to do it again.
		_, _ = reply.keep(headSize)
		return r.inspect(p, headers)
	}
	switch {
	case !r.options.Stream:
		err = readWhole(reply, r.options.MaxSize)
	case r.judgedByBody:
		// Errors and progress reports are short, and must not be taken for records.
		_, err = reply.keep(headSize)
		if err == nil && !reply.whole && !p.polled {
			err = r.judgeBy(headers, r.spec.IgnoreWhen, ignore) // afterwards it is too late
		}
	default:
		err = r.judge(headers, true)
	}
	if err != nil {
		return err
	}
	if reply.whole && len(reply.start) == 0 && p.polled && r.spec.Poll.Until.Path != nil {
		return r.inspect(p, headers)
	}
	return r.parseBody(p, reply, r.options)
}

// receiveNothing takes an answer that has no document, and so no records.
func (r *reading) receiveNothing(p *page, reply *reply) error {
	p.bare = &providers.BareAnswer{Response: r.response(reply), Origin: p.Name, Ignored: p.ignored && p.Number == 1}
	return r.inspect(p, answer{header: reply.Header})
}

// parseBody receives one document, or those of an archive.
func (r *reading) parseBody(p *page, reply *reply, options format.Options) error {
	options.Stream = options.Stream && !reply.whole
	streamed := 0
	var ignoredEntry error
	for document, err := range format.Open(r.sender.inputOf(reply, options.Stream), options) {
		// A later page of lines can say that there are none only by being empty.
		isEmptyPage := p.Number > 1 && errors.Is(err, format.ErrEmpty) && options.Format.Traits().MayBeEmpty
		switch {
		case err == nil:
			if streamed > 0 {
				r.settleDocument()
			}
			if document.Streamed {
				streamed++
			}
			err = r.receiveDocument(p, reply, document)
			if errors.Is(err, errIgnored) && document.Entry != "" && !document.Streamed {
				ignoredEntry, err = err, nil // the other entries have their own say
			}
		case isEmptyPage && options.Unwrap != nil && !options.RecordsOptional:
			// Its envelope may still have a token, or an error.
			options.RecordsOptional, p.documents, p.Records = true, nil, 0
			return r.parseBody(p, reply, options)
		case isEmptyPage, r.spec.Action && r.spec.Pagination == nil:
			return r.receiveNothing(p, reply)
		default:
			err = cmp.Or(r.judge(r.strayAnswer(reply), !p.polled), err)
		}
		if streamed > 1 && (err != nil || p.pending != "") {
			// Earlier entries of the archive were delivered for good, so there is no other attempt.
			return &failure{cause: cmp.Or(err, errors.New(p.pending))}
		}
		if err != nil || p.pending != "" || p.rejected != nil {
			return err
		}
	}
	if streamed > 0 {
		r.settleDocument()
	}
	if ignoredEntry != nil && len(p.documents)+streamed > 0 {
		r.sender.Observe(providers.Activity{Unsteady: fmt.Sprintf("%s: for an entry of the archive, %v", p.Name, ignoredEntry)})
		return nil
	}
	return ignoredEntry
}

// receiveDocument keeps a document for deliverPage. A streamed one cannot wait,
// and is delivered while its body arrives.
func (r *reading) receiveDocument(p *page, reply *reply, parsed *format.Document) error {
	document := providers.Document{Document: parsed, Origin: p.Name, Response: r.response(reply)}
	if parsed.Entry != "" {
		document.Response.Name = r.sender.secrets.ScrubKnown(parsed.Entry)
		document.Origin += ", entry " + document.Response.Name
	}
	if parsed.Streamed {
		if err := r.hand(document); err != nil {
			if broken := faultOfStream(err, parsed); broken != nil {
				return broken
			}
			p.rejected = err
			return nil
		}
	}
	a := answer{header: reply.Header, document: parsed}
	err := r.inspect(p, a)
	if err != nil {
		r.drop(p, a, document.Origin, err)
	}
	if err != nil || p.pending != "" {
		return err
	}
	if !parsed.Streamed && !r.spec.Action {
		p.documents = append(p.documents, document)
	}
	return nil
}

// drop notes what is lost with a document that is not taken, for the reason in verdict.
func (r *reading) drop(p *page, a answer, origin string, verdict error) {
	records, _ := a.document.Count() // an answer that says it has none may lack their list
	if !a.document.Listed() {
		records = 0
	}
	p.dropped += records
	if !errors.Is(verdict, errIgnored) || a.document.Streamed {
		return
	}
	if records > 0 {
		r.sender.doubt(providers.Miscounted, "%s: %v, so its %s not loaded", origin, verdict, english.Plural(records, "record is", "records are"))
	}
	if r.spec.Pagination != nil && a.document.Entry == "" {
		_ = p.noteMarks(r.spec.Pagination, a) // what cannot be read announces nothing
	}
}

// faultOfStream returns what was wrong with the body, if that caused the receiver's err.
func faultOfStream(err error, streamed *format.Document) error {
	if _, ok := errors.AsType[*failure](err); ok {
		return err
	}
	if _, fault := streamed.Count(); errors.Is(err, fault) {
		return fault
	}
	return nil
}

// inspect applies the conditions to a, and notes in p what pagination needs.
func (r *reading) inspect(p *page, a answer) (err error) {
	if p.polled {
		p.pending, err = r.checkPoll(a)
	}
	if !p.ignored {
		err = cmp.Or(r.judge(a, err == nil && p.pending == ""), err)
	}
	if err != nil || p.pending != "" || p.ignored || r.spec.Pagination == nil {
		return err
	}
	return p.notePaging(r.spec.Pagination, a)
}
