package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/sending"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/tags"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// refusal says why a source is not recorded.
func (rec *recording) refusal(source *config.Source) error {
	if source.Disabled {
		return fmt.Errorf("%s has enabled = false, so it cannot be recorded", source.Address())
	}
	if !isStaged(source) {
		return fmt.Errorf("%s is a source %q, which cannot be recorded", source.Address(), source.Kind)
	}
	return sending.RefuseChanges(source, rec.AllowSend)
}

// chooseSources returns the sources to record, and sets the run's targets unless that is all of them.
// Without targets, it leaves out those that no flag would allow.
func (rec *recording) chooseSources() (chosen []*config.Source, err error) {
	asked, excluded, err := rec.askedSources()
	if err != nil {
		return nil, err
	}
	for _, source := range asked {
		needed := withDependencies(nil, source)
		// A test starts with an empty database, so it cannot do without them as a load can.
		if i := slices.IndexFunc(needed, func(s *config.Source) bool { return slices.Contains(excluded, s.Address()) }); i >= 0 {
			return nil, fmt.Errorf("%s cannot be recorded without %s, which it depends on. Exclude both, or neither", source.Address(), needed[i].Address())
		}
		err := cmp.Or(each.Map(needed, rec.refusal)...)
		switch {
		case err == nil:
			chosen = withDependencies(chosen, source)
		case rec.Targets != nil || errors.Is(err, sending.ErrMayChangeAPI):
			return nil, err
		default:
			rec.Warn(fmt.Sprintf("%v. The recording has left out %s", err, source.Address()))
		}
	}
	if chosen == nil {
		return nil, errors.New("there is no source to record")
	}
	if len(chosen) < len(rec.config.Sources) {
		rec.run.Targets = each.Map(chosen, (*config.Source).Address)
	}
	return chosen, nil
}

// askedSources returns those that -target and -tag choose and -exclude leaves, and the addresses that it does not.
func (rec *recording) askedSources() (asked []*config.Source, excluded []string, err error) {
	known := slices.Concat(each.Map(rec.config.Sources, addressesOf)...)
	targets, unknown := address.Expand(rec.Targets, known)
	if len(unknown) > 0 {
		return nil, nil, fmt.Errorf("-target=%s names no source, table or module.%s", unknown[0], strings.TrimSuffix(suggest.Hint(unknown[0], known), "."))
	}
	sources := each.Map(rec.config.Sources, (*config.Source).Address)
	excluded, unknown = address.Expand(rec.Exclude, sources)
	if len(unknown) > 0 {
		return nil, nil, fmt.Errorf("-exclude=%s names no source or module.%s", unknown[0], strings.TrimSuffix(suggest.Hint(unknown[0], sources), "."))
	}
	asked = rec.config.Sources
	if len(rec.Tags) > 0 {
		asked, err = tags.Sources(rec.config, rec.Tags)
	}
	return slices.DeleteFunc(slices.Clone(asked), func(source *config.Source) bool {
		isTargeted := slices.ContainsFunc(addressesOf(source), func(text string) bool { return slices.Contains(targets, text) })
		return rec.Targets != nil && !isTargeted || slices.Contains(excluded, source.Address())
	}), excluded, err
}

func addressesOf(source *config.Source) []string {
	return append(each.Map(source.Tables, (*config.Table).Address), source.Address())
}

// withDependencies adds a source to a list, after those that it depends on.
func withDependencies(list []*config.Source, source *config.Source) []*config.Source {
	if slices.Contains(list, source) {
		return list
	}
	for _, first := range source.DependsOn {
		list = withDependencies(list, first)
	}
	return append(list, source)
}

// takeControlRows asks the user's database for the rows of a control query, unless the recording loads what it reads.
func (rec *recording) takeControlRows(ctx context.Context, b *bench, source *config.Source) error {
	if source.Control == nil || source.Control.Query == nil {
		return nil
	}
	spy := &tableSpy{}
	err := b.withDatabase(ctx, source.Database.URL, func(db providers.Database) error {
		spy.Dialect = db
		_, err := source.Control.Query.Render(spy, providers.Scope{})
		return err
	})
	if err != nil || spy.sawTable {
		return err
	}
	r := firstRows{limit: recordedSample}
	if err := rec.ReadControl(ctx, source.Address(), r.limit, r.takeHeader, r.takeRow); err != nil {
		return fmt.Errorf("%s: %w", source.Address(), err)
	}
	source.Control.Query = nil
	source.Control.Rows = each.Map(r.rows, func(values []schema.Raw) (fields []providers.Field) {
		for i, value := range values {
			fields = append(fields, providers.Field{Name: r.columns[i], Value: value})
		}
		return fields
	})
	rec.controlled = append(rec.controlled, source)
	return nil
}

// tableSpy notices whether SQL names a declared table.
type tableSpy struct {
	providers.Dialect
	sawTable bool
}

func (s *tableSpy) QuoteTable(name schema.Name) string {
	s.sawTable = true
	return s.Dialect.QuoteTable(name)
}
