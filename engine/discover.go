package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// DiscoverOptions say what to sample, and where its draft will be.
type DiscoverOptions struct {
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

	// These apply to a URL.
	Headers  []providers.Param
	TokenEnv string   // the variable that holds a bearer token
	Environ  []string // where secrets are looked for, so that the draft can read them there
}

// Discovery is what a sample held, and the configuration that would load it.
type Discovery struct {
	Draft   *config.Draft
	Fields  []DiscoveredField // by table, parents first
	Format  format.Name
	Records int
	Pages   int
	Partial bool // there may be more than was read
	// Notes say what was chosen, and Warnings what may need the user's attention.
	Notes, Warnings []string
	Variables       []DraftVariable
}

// DiscoveredField is a drafted column, with what the sample held for it.
type DiscoveredField struct {
	Table        string
	Column       string
	Path         string // from the record
	Type         schema.Type
	Key          bool
	Filled, Rows int
	Example      string
}

// DraftVariable is an environment variable that a draft reads a secret from.
type DraftVariable struct {
	Name  string
	Holds string // such as "the api_key parameter"
	Set   bool   // it already has the value that was used
}

// discovery is one call of Discover.
type discovery struct {
	*Engine
	Discovery
	opts     DiscoverOptions
	declared map[string][]string
	setting  discover.Setting
}

// Discover samples a source and drafts its tables. It writes nothing, and
// needs a Config only for opts.Source.
func (e *Engine) Discover(ctx context.Context, opts DiscoverOptions) (*Discovery, error) {
	e.open()
	declared, err := config.DeclaredNames(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder for the draft: %w", err)
	}
	d := &discovery{Engine: e, opts: opts, declared: declared, Discovery: Discovery{Draft: &config.Draft{}}}
	var read *reading
	switch scheme, _, isURL := strings.Cut(strings.ToLower(opts.Target), "://"); {
	case opts.Source != "":
		read, err = d.declaredSource(ctx)
	case !isURL:
		read, err = d.files(ctx)
	case scheme == "http" || scheme == "https":
		read, err = d.api(ctx)
	default:
		err = errors.New("discover reads http and https URLs and local files; for anything else, declare a source and give its address, source.NAME")
	}
	if err != nil {
		return nil, err
	}
	if read.survey.Records() == 0 {
		return nil, fmt.Errorf("%s has no records, so there are no fields to find; ask for some that exist, or say where they are with -records",
			cmp.Or(read.origin, "the response"))
	}
	d.Records, d.Pages, d.Partial = read.survey.Records(), read.pages, read.partial
	d.setting.Name, d.setting.Taken = cmp.Or(opts.Name, d.setting.Name), declared["table"]
	d.setting.Partial = read.partial
	tables, fields := read.survey.Tables(d.setting)
	d.Draft.Tables = tables
	for _, field := range fields {
		field.Example = e.Secrets.Scrub(field.Example)
		d.Fields = append(d.Fields, DiscoveredField(field))
	}
	return &d.Discovery, nil
}

// declaredSource samples a source with its own requests, auth and paging.
func (d *discovery) declaredSource(ctx context.Context) (*reading, error) {
	declared, err := d.open().Source(d.opts.Source)
	if err != nil {
		return nil, err
	}
	source := *declared
	if err := peek.RefuseChanges(&source, d.opts.AllowSend); err != nil {
		return nil, err
	}
	if source.HTTP != nil {
		spec := *source.HTTP
		spec.Action, source.HTTP = false, &spec // it may be a search that has no tables yet
	}
	source.Format.Fields = nil
	reader, fetch, err := peek.FirstFetch(ctx, d.open(), &source)
	if err != nil {
		return nil, err
	}
	d.Draft.Label, d.Format = source.Label, source.Format.Format
	d.setting = discover.Setting{Name: source.Label, Incremental: project.IsIncremental(&source)}
	if source.Control != nil {
		if d.setting.Each = source.Control.Key; len(d.setting.Each) == 0 && len(fetch.Scope.Each) > 0 {
			d.setting.Each = []string{fetch.Scope.Each[0].Name}
		}
		d.Notes = append(d.Notes, "Only the first control row was sampled.")
	}
	read := newReading(d.Format, d.opts.Pages)
	if records := source.Format.Records; records != nil {
		d.setting.Placing = discover.ListAt(d.Format, discover.Node{}, records.String()).Placing(discover.Node{})
	} else if !source.Format.Stream && source.Cursor == nil {
		read.chooseList = func(document discover.Node, name string) discover.List {
			list := discover.FindLists(d.Format, document, name)[0]
			d.setting.Rows, d.setting.Placing = list.String(), list.Placing(document)
			return list
		}
	}
	return read, peek.Read(ctx, reader, fetch, func(document providers.Document) error {
		if read.pages == 0 && saysMore(&source, document) {
			d.warnInDraft("the response says there are more pages, so only the first would load; add a pagination block to "+source.Address(), nil)
		}
		return read.add(ctx, document)
	})
}

// Keep leaves in the draft only the wanted fields, and the keys and tables that they need.
func (d *Discovery) Keep(wanted func(DiscoveredField) bool) {
	needed := map[string]bool{}
	for _, field := range d.Fields {
		needed[field.Table] = needed[field.Table] || wanted(field)
	}
	for _, table := range slices.Backward(d.Draft.Tables) {
		if table.Parent != nil && needed[table.Label] {
			needed[table.Parent.Label] = true
		}
	}
	dropped := map[[2]string]bool{}
	d.Fields = slices.DeleteFunc(d.Fields, func(field DiscoveredField) bool {
		drop := !needed[field.Table] || !field.Key && !wanted(field)
		dropped[[2]string{field.Table, field.Column}] = drop
		return drop
	})
	d.Draft.Tables = slices.DeleteFunc(d.Draft.Tables, func(table *config.DraftTable) bool { return !needed[table.Label] })
	for _, table := range d.Draft.Tables {
		table.Columns = slices.DeleteFunc(table.Columns, func(c config.DraftColumn) bool { return dropped[[2]string{table.Label, c.Name}] })
	}
}

// nameSource settles the label, and the database where there are several.
func (d *discovery) nameSource(name string) {
	d.setting.Name = cmp.Or(d.opts.Name, name)
	d.Draft.Label = discover.Label(d.setting.Name, slices.Concat(d.declared["source"], d.declared["auth"]))
}

func (d *discovery) draftSource(source config.DraftSource) {
	if databases := d.declared["database"]; len(databases) > 1 {
		source.Database = databases[0]
		d.Warnings = append(d.Warnings, fmt.Sprintf("of several databases, the draft loads database.%s; change database in its source for another", databases[0]))
	}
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
