package load

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// isSifted reports whether the cursor decides which records table takes. It
// cannot where rows begin at the document, or a file is never read again.
func (r *run) isSifted(table *config.Table) bool {
	return extract.IsKeyless(table) && !r.Source.OnlyNew && (table.Rows == nil || !table.Rows.FromDocument())
}

func (r *run) reading() cursor.Reading {
	reading := cursor.Reading{Keyless: slices.ContainsFunc(r.Source.Tables, r.isSifted)}
	if http := r.Source.HTTP; http != nil && http.Pagination != nil && !slices.ContainsFunc(r.Source.Tables, extract.IsKeyless) {
		reading.PagesShift = http.Pagination.Kind == "offset" || http.Pagination.Kind == "page"
	}
	return reading
}

func (f *fetcher) seeCursor(value schema.Raw) (cursor.Standing, error) {
	standing, err := f.tracker.See(value)
	if f.Source.OnlyNew {
		standing = cursor.Due
	}
	return standing, err
}

func (f *fetcher) advanceCursor() error {
	checkpoint, moved, err := f.tracker.Result()
	if err != nil {
		table := f.Source.Tables[slices.IndexFunc(f.Source.Tables, f.isSifted)]
		return fmt.Errorf("%w. Give %s a key, without which it cannot tell the new records from those it has", err, table.Address())
	}
	if moved {
		checkpoint.For = f.Layout.describe(f.part.unit)
		f.checkpoints[f.Layout.checkpointKey(f.part.unit)] = checkpoint.String()
	}
	if f.tracker.Shifted() {
		f.observe(f.part.unit, providers.Activity{Warning: "records changed while the pages were read, which can push others across a page's edge. " +
			"The cursor stays at the first page, so the next run reads the rest again. Sorting the list by id avoids this"})
	}
	f.tally.noteCursor(f.tracker.Counts)
	return nil
}

func (r *run) warnOfCursor() {
	seen := r.tally.cursor
	if seen.Values == 0 && r.tally.Records > 0 {
		r.Warn(fmt.Sprintf("the cursor's path %s matched nothing, so the next run loads the same records again", r.Source.Cursor.Path))
	}
	for _, table := range r.Source.Tables {
		warn := func(records int64, message string) {
			if records > 0 {
				r.Warn(table.Address() + " has no key, so " + fmt.Sprintf(message, english.Plural(int(records), "record", "")))
			}
		}
		switch {
		case r.Source.OnlyNew || !extract.IsKeyless(table):
			continue
		case r.isSifted(table):
			warn(seen.Early, "it waits for a later run to take %s with a time not yet over. With a key there is no such wait")
			warn(seen.Older, "it left out %s from before the cursor, as loaded by an earlier run")
		default:
			warn(seen.Early, "it will hold %s twice: the cursor stays before a time that is not yet over")
			warn(seen.Older, "it may hold %s twice, from before the cursor")
		}
		warn(seen.AtEdge, "it may hold %s twice, from a window's end or later. Give it a key, or ask for records before cursor.until")
	}
}
