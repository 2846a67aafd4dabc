package engine

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const (
	// identified is how many records of a page tell it from another page.
	identified = 1000
)

var (
	errWrongGuess = errors.New("the pages are not the first and the second")
	pageSeed      = maphash.MakeSeed()
)

// reading is a survey of a source's first documents.
type reading struct {
	format    format.Name
	mostPages int
	// chooseList, when set, finds the records inside a document that is its own only record.
	chooseList func(document discover.Node, name string) discover.List
	// These are set while a guess at paging is tried.
	refuseRepeat bool
	beginsWith   string // the identity of a record on the first page

	survey          *discover.Survey
	list            *discover.List
	origin          string
	pages, received int
	partial         bool
	identities      [2][]string     // of the first two pages
	previous, page  map[uint64]bool // the records of the last two
}

func newReading(f format.Name, mostPages int) *reading {
	return &reading{format: f, mostPages: mostPages, survey: discover.NewSurvey(f)}
}

func (r *reading) from(ctx context.Context, reader providers.Source, fetch providers.Fetch) error {
	return peek.Read(ctx, reader, fetch, func(document providers.Document) error { return r.add(ctx, document) })
}

func (r *reading) add(ctx context.Context, document providers.Document) error {
	if r.pages++; r.pages == 1 {
		r.origin = document.Origin
	}
	r.previous, r.page = r.page, map[uint64]bool{}
	for text, err := range document.Records() {
		if err != nil {
			return err
		}
		r.received++
		if err := r.addRecord(document, text); err != nil {
			return err
		}
		if r.partial = r.survey.Records() >= peek.MostRecords; r.partial {
			return peek.ErrEnough
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if r.pages == 1 && r.beginsWith != "" && !slices.Contains(r.identities[0], r.beginsWith) ||
		r.pages == 2 && r.refuseRepeat && discover.MostlyIn(r.identities[1], r.identities[0]) {
		return errWrongGuess
	}
	if r.partial = r.pages >= r.mostPages; r.partial {
		return peek.ErrEnough
	}
	return nil
}

func (r *reading) addRecord(document providers.Document, text string) error {
	record := discover.Parse(r.format, text)
	if r.pages <= len(r.identities) && len(r.identities[r.pages-1]) < identified {
		r.identities[r.pages-1] = append(r.identities[r.pages-1], record.Identity())
	}
	// A record that slid from one page to the next does not count against its key.
	digest := maphash.String(pageSeed, text)
	if r.page[digest] = true; r.previous[digest] {
		return nil
	}
	if r.chooseList != nil {
		if whole, err := isWhole(document, r.format); err != nil {
			return err
		} else if whole {
			r.list = new(r.chooseList(record, document.Response.Name))
		}
		r.chooseList = nil
	}
	if r.list == nil {
		r.survey.Add(record)
		return nil
	}
	for inner := range r.list.Records(record) {
		r.survey.Add(inner)
	}
	return nil
}

// isWhole reports whether a document without a records path is one record.
func isWhole(document providers.Document, f format.Name) (bool, error) {
	if f != format.JSON {
		return f == format.XML, nil
	}
	text, err := wholeText(document, f)
	return discover.Parse(f, text).IsObject(), err
}

// wholeText returns a document that was read in the format f.
func wholeText(document providers.Document, f format.Name) (string, error) {
	path := "$"
	if f == format.XML {
		path = "/*"
	}
	root, err := format.Options{Format: f}.ParsePath(path)
	if err != nil {
		return "", err
	}
	raw, err := document.Lookup(root)
	return raw.Text, err
}
