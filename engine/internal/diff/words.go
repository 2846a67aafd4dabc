package diff

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// counted gives "1 value" or "18,204 values".
func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}

// rowsThat gives "4 rows are NULL" or "1 row is NULL" from "are NULL".
func rowsThat(n int64, predicate string) string {
	if rest, ok := strings.CutPrefix(predicate, "are "); ok && n == 1 {
		predicate = "is " + rest
	}
	return counted(n, "row") + " " + predicate
}

func keysRepeat(n int64) string {
	if n == 1 {
		return "1 key repeats"
	}
	return counted(n, "key") + " repeat"
}

func list(names []string) string { return "(" + strings.Join(names, ", ") + ")" }

func columnText(c schema.Column) string {
	text := c.Type.String()
	if c.Collation != "" {
		text += " COLLATE " + c.Collation
	}
	if !c.Nullable {
		text += " NOT NULL"
	}
	return text
}

func indexText(columns []string, unique bool) string {
	if unique {
		return "UNIQUE " + list(columns)
	}
	return list(columns)
}

// title names a dependent in a sentence.
func title(d providers.Dependent) string {
	switch {
	case d.Kind == providers.PrimaryKey:
		return "key " + list(d.Keys)
	case d.Owner != (schema.Name{}):
		return string(d.Kind) + " " + d.Name + " of table " + d.Owner.String()
	}
	return string(d.Kind) + " " + d.Name
}

// dependentChange shows a dependent being dropped, or dropped and restored.
func dependentChange(action schema.Action, d providers.Dependent) schema.Change {
	change := schema.Change{Action: action, Object: "constraint", Name: d.Name, From: list(d.Columns)}
	switch d.Kind {
	case providers.PrimaryKey:
		change.Object, change.Name, change.From = "key", "", list(d.Keys)
	case providers.PlainIndex:
		change.Object = "index"
		if !d.Partial {
			change.From = indexText(d.Keys, d.Unique)
		}
	case providers.ColumnDefault:
		change.Object, change.Name, change.From = "default", d.Columns[0], d.Definition
	}
	if action == schema.Replace {
		change.To = change.From
	}
	return change
}

func breaksReaders(name string) schema.Hazard {
	return schema.Hazard{Risk: schema.BreaksReaders, Detail: "queries that name " + name + " will fail"}
}
