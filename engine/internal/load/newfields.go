package load

import (
	"fmt"
	"slices"

	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/unread"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers"
)

// mostNewFields is one more than are named, to tell that there are more.
const mostNewFields = unread.MostShown + 1

// watchFields has the records scanned for new_fields. Its default adds nothing to their path.
func (f *fetcher) watchFields(output *extract.Output) {
	if f.known != nil {
		f.scanner = f.known.NewScanner(mostNewFields)
		output.Scan = f.scanner.Scan
	}
}

// judgeNewFields follows each document.
func (f *fetcher) judgeNewFields(doc providers.Document) error {
	if f.scanner == nil || len(f.scanner.Found) == 0 {
		return nil
	}
	var paths []string
	f.tally.update(false, func() {
		for _, field := range f.scanner.Found {
			paths = append(paths, field.Text)
			if len(f.tally.newFields) < mostNewFields && !slices.Contains(f.tally.newFields, field.Text) {
				f.tally.newFields = append(f.tally.newFields, field.Text)
			}
		}
	})
	if f.Source.NewFields != "fail" {
		return nil
	}
	if complaint := doc.Complaint(); complaint != "" {
		return fmt.Errorf("%s: %s. The document reports an error: %s", doc.Origin, f.describeNewFields(paths), complaint)
	}
	return fmt.Errorf(`%s: new_fields is "fail", and %s`, doc.Origin, f.describeNewFields(paths))
}

func (r *run) warnOfNewFields() {
	if r.Source.NewFields == "warn" && len(r.tally.newFields) > 0 {
		r.Warn(r.describeNewFields(r.tally.newFields))
	}
}

func (r *run) describeNewFields(paths []string) string {
	return fmt.Sprintf("no column reads %s. Add columns with decant discover -update %s, or list what you do not want in ignore_fields",
		unread.List(paths, r.Secrets.Scrub), address.Argument(r.Source.Address()))
}
