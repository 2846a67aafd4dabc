// Package discover samples a source, and works out how to declare it and its
// tables. It writes nothing.
package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/curl"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// Options is released as engine.DiscoverOptions, so no field may change or go.
type Options struct {
	Target string // a URL, or the path or glob of files; empty with Source
	Source string // the address of a source in the Engine's Config
	Dir    string // of the configuration that the draft will join
	Name   string // of the top table, and of the source when one is drafted
	Pages  int    // the most responses or files to read
	// AllowSend lets a Source send a POST or run a job.
	AllowSend bool

	// These apply to a Target, and are worked out when empty.
	Format            format.Name
	Records, Encoding string
	NoHeader          bool   // the first line of a table is a record
	Sheet             string // of a workbook

	// These apply to a URL.
	Headers  []providers.Param
	TokenEnv string   // the variable that holds a bearer token
	Environ  []string // where secrets are looked for, so that the draft can read them there

	// The rest is for the decant command alone. Spec is the URL or file of an API's document, and Target then
	// the API's address, if any. Choose says which endpoints to draft. Auth names an auth block of Folder.
	Spec   string
	Choose func(*apidoc.Document) ([]apidoc.Choice, error)
	Auth   string
	Folder drafting.Folder
	// Curl is the command that Target came from.
	Curl *curl.Command
	// Table, such as dbo.Orders, exists in the database of Source, and is the one to draft.
	Table string
	// Update drafts only the columns that the tables of Source lack. Resume is then the next run's request, if that is known.
	Update bool
	Resume *providers.Fetch
}

// Result has the fields of engine.Discovery.
type Result struct {
	Draft           *config.Draft
	Fields          []Field
	Format          format.Name
	Records, Pages  int
	Partial         bool
	Notes, Warnings []string
	Variables       []Variable
}

// discovery is one call of Run.
type discovery struct {
	Result
	project  *project.Project
	opts     Options
	declared map[string][]string // labels, by type of block
	setting  setting
	listing  *listing // of a URL
}

// Run is engine.Engine.Discover.
func Run(ctx context.Context, p *project.Project, opts Options) (*Result, error) {
	declared, err := config.DeclaredNames(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder for the draft: %w", err)
	}
	d := &discovery{project: p, opts: opts, declared: declared, Result: Result{Draft: &config.Draft{}}}
	switch {
	case opts.Source != "": // a declared source goes where its loads do
	case opts.Spec != "", opts.Curl != nil:
		ctx = web.Confine(ctx)
	default: // a URL may have moved, or be that of a download
		ctx = web.ConfineLinks(ctx)
	}
	if opts.Spec != "" {
		return d.fromSpec(ctx)
	}
	if opts.Update {
		return d.newColumns(ctx)
	}
	var table *existing
	if opts.Table != "" {
		if table, err = d.inspect(ctx); err != nil {
			return nil, err
		}
	}
	read, err := d.sample(ctx)
	if err != nil {
		return nil, err
	}
	if read.Records() == 0 {
		return nil, fmt.Errorf("%s has no records, so there are no fields to find; ask for some that exist, or say where they are with -records",
			cmp.Or(read.origin, "the response"))
	}
	d.Records, d.Pages, d.Partial = read.Records(), read.Pages, read.partial
	d.setting.taken = declared["table"]
	d.Draft.Tables, d.Fields = read.draftTables(d.setting)
	if table != nil {
		if err := d.draftExisting(table); err != nil {
			return nil, err
		}
	}
	d.adviseBackfill()
	if d.listing != nil {
		d.draftCursor(ctx, d.listing, d.Draft.Tables[0], d.listing.offers())
	}
	for i, field := range d.Fields {
		d.Fields[i].Example = p.Secrets.Scrub(field.Example)
	}
	return &d.Result, nil
}

// sample reads what the user pointed at, and drafts its source unless that is declared.
func (d *discovery) sample(ctx context.Context) (*Reading, error) {
	scheme, _, isURL := strings.Cut(strings.ToLower(d.opts.Target), "://")
	switch {
	case d.opts.Source != "":
		return d.declaredSource(ctx)
	case d.opts.Curl != nil:
		return d.curlCommand(ctx)
	case !isURL:
		return d.files(ctx)
	case scheme == "http" || scheme == "https":
		return d.api(ctx)
	}
	return nil, errors.New("discover reads http and https URLs and local files; for anything else, declare a source and give its address, source.NAME")
}

// read samples a source that is not declared yet.
func (d *discovery) read(ctx context.Context, source *config.Source, deliver func(context.Context, providers.Document) error) error {
	reader, err := d.project.Providers.OpenSource(source, nil)
	if err != nil {
		return err
	}
	fetch := peek.Observed(d.project, providers.Fetch{}, address.Source.Named(d.Draft.Label).String())
	return peek.Read(ctx, reader, fetch, func(document providers.Document) error { return deliver(ctx, document) })
}

func (d *discovery) nameSource(name string) {
	d.setting.name = cmp.Or(d.opts.Name, name)
	d.Draft.Label = newLabel(d.setting.name, slices.Concat(d.declared["source"], d.declared["auth"]))
}

// draftSource settles the database where there are several.
func (d *discovery) draftSource(source config.DraftSource) {
	if databases := d.declared["database"]; len(databases) > 1 {
		source.Database = databases[0]
		d.Warnings = append(d.Warnings, fmt.Sprintf("of several databases, the draft loads %s; change database in its source for another", address.Database.Named(databases[0])))
	}
	source.More.Base = d.folderBase(source.URL)
	d.Draft.Source = &source
}

// warnInDraft also leaves the warning in the file, without the cause, which may quote a response.
func (d *discovery) warnInDraft(warning string, cause error) {
	d.Draft.Comments = append(d.Draft.Comments, "Warning: "+warning+".")
	if cause != nil {
		warning += "\n" + cause.Error()
	}
	d.Warnings = append(d.Warnings, warning)
}
