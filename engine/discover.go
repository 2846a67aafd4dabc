package engine

import (
	"context"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// DiscoverOptions say what to sample, and where its draft will be.
type DiscoverOptions discover.Options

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
type DiscoveredField discover.Field

// DraftVariable is an environment variable that a draft reads a secret from.
type DraftVariable discover.Variable

// Discover samples a source and drafts its tables. It writes nothing, and
// needs a Config only for opts.Source.
func (e *Engine) Discover(ctx context.Context, opts DiscoverOptions) (*Discovery, error) {
	if opts.Update {
		opts.Resume = e.resumeAt(ctx, opts.Source)
	}
	found, err := discover.Run(ctx, e.open(), discover.Options(opts))
	if err != nil {
		return nil, err
	}
	return &Discovery{
		Draft: found.Draft, Format: found.Format, Records: found.Records, Pages: found.Pages, Partial: found.Partial,
		Notes: found.Notes, Warnings: found.Warnings,
		Fields:    each.Map(found.Fields, func(field discover.Field) DiscoveredField { return DiscoveredField(field) }),
		Variables: each.Map(found.Variables, func(variable discover.Variable) DraftVariable { return DraftVariable(variable) }),
	}, nil
}

// resumeAt plans an incremental source, to learn its next request. Without that, the sample is of its start alone.
func (e *Engine) resumeAt(ctx context.Context, address string) (next *providers.Fetch) {
	p := e.open()
	source, err := p.Source(address)
	if err != nil || !project.IsIncremental(source) || source.Disabled || len(source.Tables) == 0 {
		return nil
	}
	if _, err = e.Plan(ctx, Options{Targets: []string{address}, NoDeps: true}); err == nil {
		next, err = e.nextFetch(source)
	}
	if err != nil {
		p.Warn(address, "only its first records are sampled, as it is not known where the next run begins: "+err.Error())
	}
	return next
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
