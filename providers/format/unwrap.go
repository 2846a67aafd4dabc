package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/internal/hold"
	"github.com/decant/decant/providers/schema"
)

var errEnvelopeBytes = errors.New("with `unwrap` the document is one value, and this one is larger than the limit of 64 MiB; " +
	"ask for smaller pages, or lift the limit with a `max_response_size` above 256 MiB")

// surroundings are what is kept of an envelope.
type surroundings struct {
	answers
	complaint string
}

// unwrap opens the document that is the text at Options.Unwrap of body.
func (op *opener) unwrap(body io.Reader) (*Document, error) {
	o := *op.options
	outer := &opener{in: op.in, size: op.size}
	outer.options = &Options{Format: o.Unwrap.foreign, Encoding: o.Encoding, MaxSize: o.MaxSize}
	defer outer.shelf.Close()
	if o.isBounded() && op.size.left > limit.RecordBytes {
		body = &sizeLimit{r: body, left: limit.RecordBytes, err: func() error { return errEnvelopeBytes }}
	}
	envelope, err := outer.hold(body)
	op.size = outer.size
	if err != nil {
		return nil, err
	}
	text, around, err := op.takeOut(envelope, *outer.options)
	if err != nil && !errors.Is(err, ErrEmpty) {
		return nil, fmt.Errorf("`unwrap` = %q: %w", o.Unwrap, err)
	}

	// The text has been decoded with its envelope, whatever its own declaration says.
	o.Unwrap, o.Encoding, o.Stream = nil, decode.UTF8, false
	doc := &Document{options: &o, scrub: op.in.Scrub, envelope: &around}
	err = (&opener{in: op.in, options: &o, isArchive: op.isArchive}).parseWhole(doc, text)
	switch {
	case errors.Is(err, ErrEmpty) && o.RecordsOptional:
		doc.reader = emptyReader{}
	case err != nil:
		return nil, fmt.Errorf("the text at %s: %w", op.options.Unwrap, err)
	}
	return doc, nil
}

// takeOut returns all that is needed of an envelope, which then need not stay in memory.
func (op *opener) takeOut(envelope hold.Body, outer Options) (_ hold.Body, _ surroundings, err error) {
	const copies = 4 // the envelope, and the text as it grows while its escapes are read
	if outer.isLarge(envelope) {
		place := limit.NewPlace(envelope.Size*max(copies, outer.about().growth), func() {})
		place.Enter()
		defer place.Leave()
	}
	parsed, err := outer.wholeReader(envelope, op.in.Scrub)
	if err != nil {
		return hold.Body{}, surroundings{}, err
	}
	text, err := textAt(parsed, op.options.Unwrap)
	if errors.Is(err, errNoText) {
		start, _ := envelope.Start(maskedBytes) // it has just been read
		err = (&excerpt{text: asText(start), scrub: op.in.Scrub}).explain(err)
	}
	if err != nil {
		return hold.Body{}, surroundings{}, err
	}
	answered, err := op.askEnvelope(parsed)
	if err != nil {
		return hold.Body{}, surroundings{}, err
	}
	outer.Records = op.options.Unwrap
	complaint := (&Document{options: &outer, reader: parsed}).summary().outline.complaint
	// White space before an XML declaration is the envelope's layout.
	text = strings.TrimPrefix(strings.TrimLeft(text, " \r\n"), decode.Mark)
	held, err := op.shelf.Read(strings.NewReader(text), int64(len(text)))
	return held, surroundings{answered, strings.Clone(complaint)}, err
}

var errNoText = errors.New("the response has no text there")

func textAt(envelope reader, at *Path) (string, error) {
	if tree, isXML := envelope.(*xmlReader); isXML {
		if nodes, _ := tree.find(at); len(nodes) > 1 { // the lookup reports any error
			return "", fmt.Errorf("it matches %d elements, and must lead to one text", len(nodes))
		}
	}
	found, err := envelope.lookup(question{Path: at})
	if err == nil && found.Kind == schema.Missing {
		err = errNoText
	}
	if found.Kind == schema.Null {
		return "", err
	}
	return found.Text, err
}

// askEnvelope answers the lookups and conditions whose paths can lead into it.
func (op *opener) askEnvelope(envelope reader) (answers, error) {
	o := op.options
	answered := newAnswers(slices.DeleteFunc(o.allQuestions(), func(q question) bool {
		return cmp.Or(q.foreign, o.Format).Traits().Paths != o.Unwrap.foreign.Traits().Paths
	}))
	for i, q := range answered.questions {
		found, err := envelope.lookup(q)
		if err != nil {
			return answers{}, err
		}
		answered.values[i] = schema.Raw{Kind: found.Kind, Text: strings.Clone(found.Text)}
	}
	return answered, nil
}
