// Package paging holds the kinds of paginator. A kind only says which request
// comes next. Package rest sends it, and applies the rules that all kinds share:
// stop_when, stop_at, max_pages, the page size, ignored statuses and the guard against loops.
package paging

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Kinds are the labels that a pagination block may have.
var Kinds = []*Kind{
	offset,
	page,
	nextLink,
	token,
}

// Kind is a kind of paginator.
type Kind struct {
	language.Block
	// Decode reads the kind's arguments. Decoder.Own reads those that have no field but Own.
	Decode func(language.Decoder, *providers.Pagination)
	// New starts a listing.
	New func(Listing) Pager

	// Position is the attribute of page, such as "token", by which a request can
	// say itself which page it asks for. Param is the argument that is then not needed.
	Position, Param string
	// Counts is set when pages are asked for by their place in the list, so that
	// records move between pages when the list changes.
	Counts Unit
	// FollowsLinks is set when the API gives the address of each page.
	FollowsLinks bool

	// Only a kind that decant discover proposes needs these: Summary for its
	// notes, and Draft as the reverse of Decode.
	Summary func(*providers.Pagination) string
	Draft   func(*providers.Pagination, Writer)
}

// Arguments that several kinds take.
var (
	in = language.Argument{Name: "in", Default: "query", Choices: []string{"query", "header", "body"}, Doc: "Where in the request the paging parameters go."}

	endStatus = language.Argument{Name: "end_status", Type: language.Integer, Least: 400, Most: 499, Doc: "The status with which the API answers past its last page."}
)

// KindOf returns the zero Kind for a nil p. A Go program that names no known kind gets next_link.
func KindOf(p *providers.Pagination) *Kind {
	if p == nil {
		return unpaged
	}
	return cmp.Or(language.Find(Kinds, p.Kind), nextLink)
}

var unpaged = &Kind{}

// Unit is what a kind counts its way through a list in.
type Unit int

// The units.
const (
	Nothing Unit = iota
	Records
	Pages
)

// Writer drafts arguments. It leaves out empty text and a nil path.
type Writer interface {
	Text(name, value string)
	Number(name string, value int)
	Path(name string, value *format.Path)
}

// Pager walks one listing.
type Pager interface {
	// Next says what follows previous, which is nil before the first page. It is
	// not asked after a page that Stops, or whose status was ignored.
	Next(previous *Page) (Step, error)
}

// Listing is what a Pager works with.
type Listing struct {
	*providers.Pagination
	web.Reporter
	// Request is the source's own, without anything about pages.
	Request web.Request
	// Render takes the place of Request under InRequest. It fills in the source's own for a position.
	Render func(position schema.Raw) (web.Request, error)
	// Action is set when the requests change something, so that none may be sent just to look.
	Action bool
	// Describe says for a message what a page's Marker is: `$.next is "abc"`.
	Describe func(marker schema.Raw) string
}

// At is the request for the page at a position: a token, an offset or a number. A null is not sent.
func (l Listing) At(position schema.Raw) (web.Request, error) {
	switch {
	case l.InRequest:
		return l.Render(position)
	case position.IsNull():
		return l.Request, nil
	}
	return l.Request.WithParam(l.In, l.Param, position)
}

// Page is what a Pager learns of a response.
type Page struct {
	Name    string   // for messages
	Number  int      // from 1
	URL     *url.URL // after redirects
	Header  http.Header
	Records int
	// Marker is the value at the Path or Header of the Pagination: a link, a token or a total.
	Marker schema.Raw
	// Stops is set when stop_when holds.
	Stops bool
	// Promise names the page whose stop_when flag said that there is more, until
	// records or another flag settle that.
	Promise string
}

// Step is the request for the next page. The zero Step ends the listing.
type Step struct {
	Request web.Request
	Odds    Odds
	// DeadEnd may say, at the end, why no further page can be asked for.
	DeadEnd string
}

// Ends reports whether s has no request.
func (s Step) Ends() bool { return s.Request.URL == nil }

// Odds say how sure it is that the next page exists.
type Odds int

const (
	// Certain is for a page that the API has announced. Failing to get it fails the load.
	Certain Odds = iota
	// Possible may lie past the end: end_status, or an ignored 404 or 416, ends the listing.
	Possible
	// Unlikely is asked for just in case: a refusal, or an earlier page again, ends the listing.
	Unlikely
)

// Totaller is a Pager that may learn how long the list is. Most are not.
type Totaller interface {
	// NoteTotal sees each page before it is delivered, and reports whether the total says that it has records.
	NoteTotal(p *Page) (shouldHaveRecords bool, err error)
	// Foresee returns the request so many pages after the one that is due, if it is sure to follow.
	Foresee(steps int) (web.Request, bool)
	// Miscount says at the end how the records disagree with the total, if they do.
	Miscount(last *Page) string
}

// endsAt reports whether a link or token says that there is no next page.
func (l Listing) endsAt(marker schema.Raw) bool {
	isFalse := marker == schema.Raw{Kind: schema.Bool, Text: "false"}
	isNullHeader := l.Path == nil && marker.Text == "null" // a header has only text
	return marker.IsEmpty() || isFalse || isNullHeader
}

func (l Listing) wrongMarker(marker schema.Raw, noun string) error {
	return fmt.Errorf("%s, which is no %s. Point path at the value that names the next page", l.Describe(marker), noun)
}

// markerPlace names where the marker is read.
func markerPlace(p *providers.Pagination) string {
	if p.Path != nil {
		return p.Path.String()
	}
	return "the " + cmp.Or(p.Header, "Link") + " header"
}
