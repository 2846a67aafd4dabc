package discover

import (
	"cmp"
	"context"
	"net/url"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
)

// declaredSource samples a source with its own requests, auth and paging.
func (d *discovery) declaredSource(ctx context.Context) (*Reading, error) {
	declared, err := d.project.Source(d.opts.Source)
	if err != nil {
		return nil, err
	}
	source := *declared
	if err := peek.RefuseChanges(&source, d.opts.AllowSend); err != nil {
		return nil, err
	}
	if source.HTTP != nil {
		source.HTTP = new(*source.HTTP)
		source.HTTP.Action = false // it may be a search that has no tables yet
	}
	source.Format.Fields = nil
	reader, fetch, err := peek.FirstFetch(ctx, d.project, &source)
	if err != nil {
		return nil, err
	}
	d.Draft.Label, d.Format = source.Label, source.Format.Format
	d.setting = setting{name: cmp.Or(d.opts.Name, source.Label), incremental: project.IsIncremental(&source)}
	if source.Control != nil {
		d.setting.each = source.Control.Key
		if len(d.setting.each) == 0 && len(fetch.Scope.Each) > 0 {
			d.setting.each = []string{fetch.Scope.Each[0].Name}
		}
		d.Notes = append(d.Notes, "Only the first control row was sampled.")
	}
	read := NewReading(d.Format, d.opts.Pages)
	records := source.Format.Records
	if records != nil {
		d.setting.placing = listAt(read.notation, tree.Node{}, records.String()).placing()
	}
	needsRows := records == nil && !source.Format.Stream && source.Cursor == nil && read.notation.Enveloped
	return read, peek.Read(ctx, reader, fetch, func(document providers.Document) error {
		if read.Pages == 0 && saysMore(&source, document) {
			d.warnInDraft("the response says there are more pages, so only the first would load; add a pagination block to "+source.Address(), nil)
		}
		if needsRows && read.received == 0 {
			if err := d.findRows(read, document); err != nil {
				return err
			}
		}
		return read.Add(ctx, document)
	})
}

// findRows looks for the top table's rows inside a document that is its own only record.
func (d *discovery) findRows(read *Reading, document providers.Document) error {
	text, err := wholeText(document, d.Format)
	root := read.notation.Parse(text)
	if root.Kind == tree.Object {
		rows := findLists(read.notation, root, document.Response.Name)[0]
		read.rows, d.setting.rows, d.setting.placing = rows.path, rows.String(), rows.placing()
	}
	return err
}

// saysMore reports whether a source that does not page got a response that is not the last.
func saysMore(source *config.Source, document providers.Document) bool {
	if source.HTTP == nil || source.HTTP.Pagination != nil || document.Streamed {
		return false
	}
	text, err := wholeText(document, source.Format.Format)
	if err != nil {
		return false
	}
	first := firstPage{url: &url.URL{}, headers: document.Response.Headers, options: source.Format}
	if notation := source.Format.Format.Notation(); notation.Enveloped {
		first.list = findLists(notation, notation.Parse(text), document.Response.Name)[0]
	}
	first.identify(text)
	return guessPaging(first).more
}
