package discover

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"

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
	around     *list    // the document that text was unwrapped from, with the path to it
	identities []string // of its records, once identify has run
	// reread hands take the records of the document as other options read them, until that returns false.
	reread func(ctx context.Context, o format.Options, take func(record string) bool) error
}

// firstPage reads the start of source as text.
func (d *discovery) firstPage(ctx context.Context, source *config.Source, u *url.URL) (firstPage, error) {
	first := firstPage{url: u, options: format.Options{Format: d.opts.Format, Encoding: d.opts.Encoding}}
	if err := first.options.Check(); err != nil {
		return first, err
	}
	if err := d.findFormat(ctx, source, &first); err != nil {
		return first, err
	}
	d.Format = first.options.Format
	var err error
	if d.Format.Notation().Enveloped {
		err = d.findRecords(&first)
		return first, err
	}
	if d.Format.Notation().Tabular {
		d.studyTable(ctx, &first)
	}
	err = d.findLines(&first)
	return first, err
}

// findFormat unpacks the first document, and tells what it is.
func (d *discovery) findFormat(ctx context.Context, source *config.Source, first *firstPage) error {
	o := &first.options
	name, err := d.readHead(ctx, source, first)
	if errors.Is(err, format.ErrGzip) {
		o.Compression = "gzip"
		name, err = d.readHead(ctx, source, first)
	} else if errors.Is(err, format.ErrZip) {
		o.Compression = "zip"
		name, err = d.readHead(ctx, source, first)
	}
	// An archive that is still one when it is unpacked holds workbooks.
	if errors.Is(err, format.ErrWorkbook) || errors.Is(err, format.ErrZip) {
		if errors.Is(err, format.ErrWorkbook) {
			o.Compression = ""
		}
		o.Format, first.reread = format.XLSX, d.rereader(*source, "")
		return d.chooseSheet(ctx, first)
	}
	if err == nil && d.opts.Sheet != "" {
		err = errors.New("-sheet is for Excel workbooks, and this is none")
	}
	if err == nil && o.Format == "" {
		o.Format, err = sniff(first.text, name, first.headers["content-type"])
	}
	if err != nil {
		return err
	}
	isWhole := int64(len(first.text)+utf8.UTFMax) < source.Format.Head
	err = d.unwrap(first)
	first.reread = d.rereader(*source, "")
	if isWhole {
		first.reread = d.rereader(*source, first.text)
	}
	return err
}

// readHead fills in the text and the headers of the first document, and returns its name.
func (d *discovery) readHead(ctx context.Context, source *config.Source, first *firstPage) (name string, err error) {
	source.Format = format.Options{Format: format.Text, Encoding: first.options.Encoding, Compression: first.options.Compression, Head: fileHead}
	if first.url != nil {
		source.Format.Head = responseHead
	}
	found := false
	err = d.read(ctx, source, func(_ context.Context, document providers.Document) (err error) {
		found, name, first.headers = true, document.Response.Name, document.Response.Headers
		first.text, err = wholeText(document, format.Text)
		return cmp.Or(err, peek.ErrEnough)
	})
	if err == nil && !found {
		err = errors.New("the response has no content, so there are no fields to find")
	}
	return name, err
}

// rereader reads the first document of source again, or in its place its whole text if that is given.
func (d *discovery) rereader(source config.Source, text string) func(context.Context, format.Options, func(string) bool) error {
	return func(ctx context.Context, o format.Options, take func(string) bool) error {
		read := func(document *format.Document) error {
			for record, err := range document.Records() {
				if err != nil || !take(record) {
					return cmp.Or(err, ctx.Err())
				}
			}
			return nil
		}
		if text != "" {
			for document, err := range format.Open(format.Input{Body: strings.NewReader(text)}, decoded(o)) {
				if err != nil {
					return err
				}
				return read(document)
			}
		}
		source.Format = o
		source.Format.Stream = o.Unwrap == nil
		return d.read(ctx, &source, func(_ context.Context, document providers.Document) error {
			return cmp.Or(read(document.Document), peek.ErrEnough)
		})
	}
}

// decoded is o for a document that is plain UTF-8 already.
func decoded(o format.Options) format.Options {
	o.Encoding, o.Compression, o.Unwrap = "utf-8", "", nil
	return o
}

func (f *firstPage) identify() {
	if f.list.count > 0 {
		for record := range f.list.records() {
			f.identities = append(f.identities, identity(record))
		}
		return
	}
	notation := f.options.Format.Notation()
	for record := range recordsIn(f.text, decoded(f.options)) {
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
