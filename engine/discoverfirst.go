package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const (
	// A response's links may follow its records, so more of it is looked at than of a file.
	responseHead = 64 << 20
	fileHead     = 4 << 20
)

// opening is a source that is not declared yet, read with the given options.
type opening func(format.Options) *config.Source

func (d *discovery) survey(ctx context.Context, source *config.Source, read *reading) error {
	reader, err := d.Providers.OpenSource(source, nil)
	if err != nil {
		return err
	}
	return read.from(ctx, reader, peek.Observed(d.open(), providers.Fetch{}, address.Source.Named(d.Draft.Label).String()))
}

// firstPage reads the first document as text, to find its format and its records. u is nil for a file.
func (d *discovery) firstPage(ctx context.Context, open opening, u *url.URL) (first discover.FirstPage, err error) {
	head := int64(fileHead)
	if first.URL = u; u != nil {
		head = responseHead
	}
	first.Options = format.Options{Format: d.opts.Format, Encoding: d.opts.Encoding}
	if err := first.Options.Check(); err != nil {
		return first, err
	}
	reader, err := d.Providers.OpenSource(open(format.Options{Format: format.Text, Encoding: d.opts.Encoding, Head: head}), nil)
	if err != nil {
		return first, err
	}
	found := false
	err = peek.Read(ctx, reader, peek.Observed(d.open(), providers.Fetch{}, address.Source.Named(d.Draft.Label).String()), func(document providers.Document) error {
		found, first.Headers = true, document.Response.Headers
		return cmp.Or(d.study(&first, document), peek.ErrEnough)
	})
	if err == nil && !found {
		err = errors.New("the response has no content, so there are no fields to find")
	}
	return first, err
}

func (d *discovery) study(first *discover.FirstPage, document providers.Document) error {
	text, err := wholeText(document, format.Text)
	if err == nil && first.Options.Format == "" {
		first.Options.Format, err = discover.Sniff(text, document.Response.Name, first.Headers["content-type"])
	}
	if err != nil {
		return err
	}
	d.Format = first.Options.Format
	records := d.opts.Records
	isTree := d.Format == format.JSON || d.Format == format.XML
	if isTree {
		first.Document = discover.Parse(d.Format, text)
	}
	if records == "" {
		records = discover.ListInPair(first.Document)
	}
	if records != "" {
		first.List = discover.ListAt(d.Format, first.Document, records)
	} else if isTree {
		lists := discover.FindLists(d.Format, first.Document, d.setting.Name)
		first.List, records = lists[0], lists[0].String()
		d.noteOtherLists(lists)
	}
	d.setting.Placing = first.List.Placing(first.Document)
	if d.opts.Name == "" && (d.opts.Records != "" || d.setting.Name == discover.Unnamed) {
		d.setting.Name = cmp.Or(first.List.Name(), d.setting.Name)
	}
	if d.Format == format.CSV && discover.LacksHeader(text) {
		first.Options.Header = new(false)
		d.Notes = append(d.Notes, "The first line looks like a record, not a header, so fields go by position.")
	}
	if records != "" {
		if first.Options.Records, err = first.Options.ParsePath(records); err != nil {
			return fmt.Errorf("-records: %w", err)
		}
	}
	if err := first.Options.Check(); err != nil {
		return err
	}
	if first.URL != nil {
		first.Identify(text)
	}
	return nil
}

func (d *discovery) noteOtherLists(lists []discover.List) {
	const mostNamed = 3
	var others []string
	for _, list := range lists[1:] {
		if list.Count() > 0 && list.IsRivalOf(lists[0]) && len(others) < mostNamed {
			others = append(others, list.String())
		}
	}
	if len(others) > 0 {
		d.Notes = append(d.Notes, "There are also records at "+strings.Join(others, ", ")+"; choose with -records.")
	}
}
