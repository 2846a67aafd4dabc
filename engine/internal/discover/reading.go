package discover

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// identified is how many records of a page tell it from another page.
const identified = 1000

var errWrongGuess = errors.New("the pages are not the first and the second")

// Reading sums up the records of a source's first documents, and keeps only the first few.
type Reading struct {
	Pages int

	notation   *tree.Notation
	root       *shape
	mostPages  int
	rows       tree.Path // from each record to the rows that are surveyed
	inDocument bool      // rows leads from each document instead
	// These are set while a guess at paging is tried.
	refuseRepeat bool
	beginsWith   string // the identity of a record on the first page
	promised     int    // the total that the first page gave

	kept      []string // its first records
	keptBytes int

	origin         string
	received       int
	partial        bool
	emptyRun       int             // how many of the latest pages had no records
	hadGap         bool            // records came after a page without any
	lastOfFirst    string          // the identity of the first page's last record
	identities     [2][]string     // of the first two pages
	previous, page map[uint64]bool // the records of the last two
}

// NewReading starts a survey of documents in one format.
func NewReading(f format.Name, mostPages int) *Reading {
	return &Reading{mostPages: mostPages, notation: f.Notation(), root: &shape{}}
}

// Records is how many records were surveyed.
func (r *Reading) Records() int { return r.root.seen }

// Add surveys a document. It returns peek.ErrEnough when no more are wanted.
func (r *Reading) Add(ctx context.Context, document providers.Document) error {
	r.Pages++
	if r.Pages == 1 {
		r.origin = document.Origin
	}
	r.previous, r.page = r.page, map[uint64]bool{}
	for text, err := range r.recordsOf(document) {
		if err != nil {
			return fmt.Errorf("%s: %w", document.Origin, err)
		}
		r.addRecord(text)
		if r.Records() >= peek.MostRecords {
			r.partial = true
			return peek.ErrEnough
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	r.hadGap = r.hadGap || r.emptyRun > 0 && len(r.page) > 0
	r.emptyRun++
	if len(r.page) > 0 {
		r.emptyRun = 0
	}
	switch {
	case r.Pages == 1 && r.beginsWith != "" && !slices.Contains(r.identities[0], r.beginsWith),
		r.Pages == 2 && r.refuseRepeat && mostlyIn(r.identities[1], r.identities[0]):
		return errWrongGuess
	case r.refuseRepeat && r.isEndless():
		return errEndless
	case r.refuseRepeat && r.emptyRun > 0: // whether they go on is worth a few more requests
	case r.Pages >= r.mostPages:
		r.partial = true
		return peek.ErrEnough
	}
	return nil
}

func (r *Reading) recordsOf(document providers.Document) iter.Seq2[string, error] {
	if !r.inDocument || r.notation.Elements { // the root element is the record anyway
		return document.Records()
	}
	return func(yield func(string, error) bool) { yield(wholeText(document, format.JSON)) }
}

func (r *Reading) addRecord(text string) {
	r.received++
	record := r.notation.Parse(text)
	if r.Pages <= len(r.identities) && len(r.identities[r.Pages-1]) < identified {
		r.identities[r.Pages-1] = append(r.identities[r.Pages-1], identity(record))
	}
	if r.Pages == 1 && r.refuseRepeat {
		r.lastOfFirst = identity(record)
	}
	digest := maphash.String(seed, text)
	r.page[digest] = true
	if r.previous[digest] { // a record that slid from one page to the next must not count against its key
		return
	}
	r.keep(text)
	for row := range r.rows.In(record) {
		r.root.add(row, r.notation.Untyped, 0)
	}
}

// wholeText returns a document that was read in the format f.
func wholeText(document providers.Document, f format.Name) (string, error) {
	root, _ := format.Options{Format: f}.ParsePath("$") // valid in every format
	raw, err := document.Lookup(root)
	return raw.Text, err
}

// mostlyIn reports whether more than half of some are among others.
func mostlyIn(some, others []string) bool {
	known := make(map[string]bool, len(others))
	for _, identity := range others {
		known[identity] = true
	}
	shared := 0
	for _, identity := range some {
		if known[identity] {
			shared++
		}
	}
	return shared*2 > len(some)
}
