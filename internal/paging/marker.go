package paging

import (
	"cmp"
	"fmt"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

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
