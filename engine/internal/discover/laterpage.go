package discover

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/decant/decant/internal/lazy"
)

// openListing reads the first page of a listing, even if r was copied from a later one. Paging by link would never go back.
func (d *discovery) openListing(ctx context.Context, r *request) (*guesser, error) {
	open := func() (*guesser, error) {
		first, err := d.firstPage(ctx, r.unpaged(r.url.String()), r.url)
		if err != nil {
			return nil, err
		}
		return guessPaging(&first), nil
	}
	says, err := open()
	if err != nil {
		return nil, err
	}
	param := says.position()
	if param == "" {
		return says, nil
	}
	if _, err := d.text(ctx, r.unpaged(withoutParam(r.url.String(), param)), 1); err != nil {
		d.warnInDraft("the API refuses the URL without "+param+", so a load may begin at a later page; give it the value of the first", err)
		return says, nil
	}
	r.url.RawQuery = withoutParams(r.url.RawQuery, func(name, _ string) bool { return name == param })
	d.Notes = append(d.Notes, "The URL's "+param+" is left out, so that the listing begins at its start.")
	return open()
}

// position names the parameter by which the URL asks for a later page.
func (g *guesser) position() string {
	query := g.url.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		value := query.Get(name)
		number, notNumber := strconv.Atoi(value)
		isFirst := value == "" || value == "*" || notNumber == nil && number <= 1
		isTime := isoDate.MatchString(value) || number >= earliestEpoch // which the user means as a filter
		mayPage := pageNames.names(name) || offsetNames.names(name) || tokenWords.ends(name)
		linkMoves := g.link != nil && g.link.Query().Has(name) && g.link.Query().Get(name) != value
		if !isFirst && !isTime && (positionNames.names(name) || mayPage && linkMoves) {
			return name
		}
	}
	return ""
}

var isoDate = lazy.Regexp(`^\d{4}-\d\d-\d\d`)
