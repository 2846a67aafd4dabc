// Package dbt writes the sources.yml by which dbt knows decant's tables.
package dbt

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/inventory"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/secret"
)

type file struct {
	Version int      `yaml:"version"`
	Sources []source `yaml:"sources"`
}

// source is dbt's word for a schema.
type source struct {
	Name     text    `yaml:"name"`
	Database text    `yaml:"database,omitempty"`
	Schema   text    `yaml:"schema"`
	Loader   string  `yaml:"loader"`
	Quoting  quoting `yaml:"quoting,flow"`
	Tables   []table `yaml:"tables"`
}

// quoting is on for every name, as in decant's own SQL: each database and version reserves other words.
type quoting struct {
	Database   bool `yaml:"database"`
	Schema     bool `yaml:"schema"`
	Identifier bool `yaml:"identifier"`
}

type table struct {
	Name        text     `yaml:"name"`
	Identifier  text     `yaml:"identifier,omitempty"`
	Description text     `yaml:"description,omitempty"`
	Columns     []column `yaml:"columns"`
}

type column struct {
	Name        text `yaml:"name"`
	DataType    text `yaml:"data_type"`
	Quote       bool `yaml:"quote"`
	Description text `yaml:"description,omitempty"`
}

// Writer has what goes into the file besides the tables.
type Writer struct {
	Secrets *secret.Set
	// WithLabels begins the name of each source with the label of its database block.
	WithLabels bool
}

// Sources returns the file. It has a source for each schema, and all but columns are in the order of their names.
func (w Writer) Sources(tables []inventory.Table) (string, error) {
	groups := map[place][]inventory.Table{}
	for _, t := range tables {
		in := place{t.DatabaseLabel, cmp.Or(t.Name.Schema, "main")} // SQLite's name for its only schema
		groups[in] = append(groups[in], t)
	}
	places := slices.SortedFunc(maps.Keys(groups), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.label, b.label), cmp.Compare(a.schema, b.schema))
	})
	content := file{Version: 2}
	for i, name := range plainNames(each.Map(places, w.nameOf)) {
		content.Sources = append(content.Sources, w.source(name, places[i].schema, groups[places[i]]))
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(content), encoder.Close())
	return out.String(), err
}

// place is a schema of a database block.
type place struct{ label, schema string }

func (w Writer) nameOf(in place) text {
	if w.WithLabels {
		return w.text(in.label + "_" + in.schema)
	}
	return w.text(in.schema)
}

func (w Writer) source(name text, schema string, tables []inventory.Table) source {
	s := source{Name: name, Schema: w.identifier(schema), Loader: "decant", Quoting: quoting{true, true, true}}
	// Without a name dbt takes the database of its profile, which is more use than a masked one.
	if database := tables[0].Database; w.Secrets.Scrub(database) == database {
		s.Database = w.identifier(database)
	}
	slices.SortFunc(tables, func(a, b inventory.Table) int { return cmp.Compare(a.Name.Table, b.Name.Table) })
	names := plainNames(each.Map(tables, func(t inventory.Table) text { return w.text(t.Name.Table) }))
	for i, t := range tables {
		described := table{Name: names[i], Description: w.text(t.Description), Columns: each.Map(t.Columns, w.column)}
		if identifier := w.identifier(t.Name.Table); identifier != described.Name {
			described.Identifier = identifier
		}
		s.Tables = append(s.Tables, described)
	}
	return s
}

func (w Writer) column(c inventory.Column) column {
	return column{Name: w.text(c.Name), DataType: w.text(c.Type), Quote: true, Description: w.text(c.Description)}
}

// text masks secrets now, since escapes would hide them from the console.
func (w Writer) text(s string) text { return text(w.Secrets.Scrub(s)) }

// identifier doubles quotes, as dbt puts a name between them and escapes nothing.
func (w Writer) identifier(name string) text {
	return text(strings.ReplaceAll(w.Secrets.Scrub(name), `"`, `""`))
}

var notPlain = lazy.Regexp(`[^\pL\pM\pN_]+`)

// plainNames makes distinct words that source() and dbt's selectors take. A name that is one already stays.
func plainNames(names []text) []text {
	plain, taken := make([]text, len(names)), map[text]bool{}
	for i, name := range names {
		if !notPlain.MatchString(string(name)) && !taken[name] {
			plain[i], taken[name] = name, true
		}
	}
	tried := map[string]int{}
	for i, name := range names {
		word := notPlain.ReplaceAllString(string(name), "_")
		for plain[i] == "" {
			tried[word]++
			candidate := text(word)
			if tried[word] > 1 {
				candidate += text("_" + strconv.Itoa(tried[word]))
			}
			if !taken[candidate] {
				plain[i], taken[candidate] = candidate, true
			}
		}
	}
	return plain
}
