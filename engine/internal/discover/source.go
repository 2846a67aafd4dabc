package discover

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/sending"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// declaredSource samples a source with its own requests, auth and paging.
func (d *discovery) declaredSource(ctx context.Context) (*Reading, error) {
	declared, err := d.project.Source(d.opts.Source)
	if err != nil {
		return nil, err
	}
	source := *declared
	if err := sending.RefuseChanges(&source, d.opts.AllowSend); err != nil {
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
	if modules := address.Modules(source.Address()); len(modules) > 0 {
		d.Notes = append(d.Notes, "The draft reads "+address.Source.Named(source.Label).String()+", so its file belongs in the folder of "+modules[len(modules)-1]+".")
	}
	d.setting = setting{name: cmp.Or(d.opts.Name, source.Label), incremental: project.IsIncremental(&source), backfills: source.BackfillOnChange}
	if source.Control != nil {
		d.setting.each = source.Control.Key
		if len(d.setting.each) == 0 && len(fetch.Scope.Each) > 0 {
			d.setting.each = []string{fetch.Scope.Each[0].Name}
		}
		d.Notes = append(d.Notes, "Only the first control row was sampled.")
	}
	read := NewReading(d.Format, d.opts.Pages)
	if records := source.Format.Records; records != nil {
		d.setting.take(listAt(read.notation, tree.Node{}, records.String()))
	}
	return read, peek.Read(ctx, reader, fetch, func(document providers.Document) error {
		if read.received == 0 && !document.Streamed {
			if err := d.studyDeclared(&source, document, read); err != nil {
				return err
			}
		}
		return read.Add(ctx, document)
	})
}

// studyDeclared finds the top table's rows in a source's first document, and what the source would miss.
func (d *discovery) studyDeclared(source *config.Source, document providers.Document, read *Reading) error {
	page, err := asFirstPage(document, source.Format)
	if err != nil {
		return err
	}
	paged := source.HTTP != nil && source.HTTP.Pagination != nil
	if source.HTTP != nil && !paged && read.Pages == 0 && guessPaging(&page).more {
		d.warnInDraft("the response says there are more pages, so only the first would load; add a pagination block to "+source.Address(), nil)
		paged = true
	}
	if !read.notation.Enveloped {
		return nil
	}
	rows := page.list
	// Without records, the top table's rows lie somewhere inside the document.
	needsRows := source.Format.Records == nil && !source.Format.Stream && source.Cursor == nil
	if needsRows {
		if err := d.refuseFailure(rows, page.text); err != nil {
			return err
		}
		if rows.owner != nil && !paged {
			rows = *rows.owner
		}
	} else if source.Format.Records != nil {
		rows = listAt(read.notation, rows.document, source.Format.Records.String())
	} else {
		return nil
	}
	rows.findHeader(d.opts.NoHeader || !needsRows && !slices.Contains(rows.path, tree.AfterFirst))
	d.setting.take(rows)
	if needsRows && rows.String() != "" {
		read.rows, read.inDocument, d.setting.rows = rows.path, true, rows.String()
	}
	read.root.nameSlots(rows.header)
	if read.Pages == 0 {
		d.noteLeftOut(rows, paged)
	}
	return nil
}

// asFirstPage finds the likeliest records in a document of a declared source.
func asFirstPage(document providers.Document, o format.Options) (firstPage, error) {
	text, err := wholeText(document, o.Format)
	page := firstPage{url: &url.URL{}, headers: document.Response.Headers, options: o, text: text}
	if notation := o.Format.Notation(); notation.Enveloped {
		page.list = findLists(notation, notation.Parse(text), document.Response.Name)[0]
	}
	return page, err
}
