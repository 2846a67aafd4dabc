// Package stored delivers the documents of files, blobs and rows.
package stored

import (
	"fmt"
	"io"

	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

// Reading numbers and delivers the documents of one Source.Read.
type Reading struct {
	Format  format.Options
	Secrets *secret.Set
	Deliver func(providers.Document) error

	delivered int
}

// Item is one file, blob or row.
type Item struct {
	Body        io.Reader
	ContentType string
	// ContentEncoding is as the server stores it: Body is still packed.
	ContentEncoding string
	Name, URL       string
	Origin          string // names it in messages
}

// Read delivers item's documents: one, or one for each entry of an archive.
func (r *Reading) Read(item Item) error {
	response := providers.Response{URL: item.URL, FetchedAt: clock.Now()}
	input := format.Input{Body: item.Body, Name: item.Name, ContentType: item.ContentType, Scrub: r.Secrets.Scrub}
	options := r.Format
	if item.ContentEncoding == "gzip" {
		options.Compression = "gzip"
	}
	for doc, err := range format.Open(input, options) {
		if err != nil {
			return fmt.Errorf("%s: %w", item.Origin, err)
		}
		r.delivered++
		response.Number, response.Name = r.delivered, item.Name
		origin := item.Origin
		if doc.Entry != "" {
			response.Name, origin = doc.Entry, origin+", entry "+doc.Entry
		}
		if err := r.Deliver(providers.Document{Document: doc, Response: response, Origin: origin}); err != nil {
			return err
		}
	}
	return nil
}

// Observe reports activity, if anyone listens.
func Observe(fetch providers.Fetch, activity providers.Activity) {
	if fetch.Observe != nil {
		fetch.Observe(activity)
	}
}
