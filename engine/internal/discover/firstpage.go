package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const (
	// A response's links may follow its records, so more of it is looked at than of a file.
	responseHead = 64 << 20
	fileHead     = 4 << 20
)

// firstPage is the document that the format, the records and the paging are worked out from.
type firstPage struct {
	url        *url.URL // nil for a file
	headers    map[string]string
	options    format.Options
	text       string
	list       list
	identities []string // of its records, once identify has run
}

// firstPage reads the start of source as text.
func (d *discovery) firstPage(ctx context.Context, source *config.Source, u *url.URL) (firstPage, error) {
	first := firstPage{url: u, options: format.Options{Format: d.opts.Format, Encoding: d.opts.Encoding}}
	if err := first.options.Check(); err != nil {
		return first, err
	}
	source.Format = format.Options{Format: format.Text, Encoding: d.opts.Encoding, Head: fileHead}
	if u != nil {
		source.Format.Head = responseHead
	}
	found := false
	err := d.read(ctx, source, func(_ context.Context, document providers.Document) error {
		found, first.headers = true, document.Response.Headers
		return cmp.Or(d.study(&first, document), peek.ErrEnough)
	})
	if err == nil && !found {
		err = errors.New("the response has no content, so there are no fields to find")
	}
	return first, err
}

// study finds the format and the records of the first document.
func (d *discovery) study(first *firstPage, document providers.Document) error {
	text, err := wholeText(document, format.Text)
	if err == nil && first.options.Format == "" {
		first.options.Format, err = sniff(text, document.Response.Name, first.headers["content-type"])
	}
	if err != nil {
		return err
	}
	first.text, d.Format = text, first.options.Format
	notation := d.Format.Notation()
	var root tree.Node
	if notation.Enveloped {
		root = notation.Parse(text)
	}
	records := cmp.Or(d.opts.Records, listInPair(root))
	if records != "" {
		first.list = listAt(notation, root, records)
	} else if notation.Enveloped {
		lists := findLists(notation, root, d.setting.name)
		first.list, records = lists[0], lists[0].String()
		d.noteOtherLists(lists[0], lists[1:])
	}
	d.setting.placing = first.list.placing()
	if d.opts.Name == "" && (d.opts.Records != "" || d.setting.name == unnamed) {
		d.setting.name = cmp.Or(first.list.name(), d.setting.name)
	}
	if notation.Tabular && lacksHeader(text, d.Format) {
		first.options.Header = new(false)
		d.Notes = append(d.Notes, "The first line looks like a record, not a header, so fields go by position.")
	}
	if records != "" {
		first.options.Records, err = first.options.ParsePath(records)
		if err != nil {
			return fmt.Errorf("-records: %w", err)
		}
	}
	return first.options.Check()
}

// noteOtherLists names records that the chosen list leaves out.
func (d *discovery) noteOtherLists(chosen list, rest []list) {
	const mostNamed = 3
	var others []string
	for _, other := range rest {
		if other.count > 0 && !overlaps(other.path, chosen.path) && len(others) < mostNamed {
			others = append(others, other.String())
		}
	}
	if len(others) > 0 {
		d.Notes = append(d.Notes, "There are also records at "+strings.Join(others, ", ")+"; choose with -records.")
	}
}

func (f *firstPage) identify() {
	if f.list.count > 0 {
		for record := range f.list.records() {
			f.identities = append(f.identities, identity(record))
		}
		return
	}
	options, notation := f.options, f.options.Format.Notation()
	options.Encoding = "" // it is decoded already
	for record := range recordsIn(f.text, options) {
		f.identities = append(f.identities, identity(notation.Parse(record)))
	}
}

// identity tells records apart, by their id where they have one.
func identity(record tree.Node) string {
	if id, _ := memberOf(record, "id"); !id.Value.IsEmpty() {
		return id.Value.Text
	}
	parts := append([]string{record.Value.Text}, each.Map(record.Members, identity)...)
	return strings.Join(parts, "/")
}
