package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/format"
)

// chooseSheet takes the sheet of a workbook that begins with the most values, unless the user has named one.
func (d *discovery) chooseSheet(ctx context.Context, first *firstPage) error {
	first.options.Sheet = d.opts.Sheet
	_, err := first.readSheet(ctx, first.options, 1)
	several, ok := errors.AsType[*format.SheetsError](err)
	if !ok {
		return err
	}
	most := -1
	for _, name := range several.Names {
		o := first.options
		o.Sheet = name
		s, _ := first.readSheet(ctx, o, topLines) // a sheet that is no table has few values
		if values := s.count * len(s.sums); values > most {
			first.options.Sheet, most = name, values
		}
	}
	others := slices.DeleteFunc(several.Names, func(name string) bool { return name == first.options.Sheet })
	d.noteInDraft(fmt.Sprintf("The draft reads the sheet %q. The workbook also has %s; draft another with -sheet.",
		first.options.Sheet, someOf(each.Map(others, strconv.Quote))))
	return ctx.Err()
}
