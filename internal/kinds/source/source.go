// Package source says what a kind of source is. It stands apart from package
// kinds, which lists them, so that a large kind can have a folder of its own.
package source

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/rest"
	"github.com/decant/decant/providers/secret"
)

// Kind is a kind of source.
type Kind struct {
	// Block has the kind's name, and the arguments that it adds to language.Source.
	language.Block
	// Decode reads those arguments. A plan shows the summary, which must hold no secret.
	Decode func(d language.SourceDecoder) (settings Settings, summary string)
}

// Settings are what a kind of source makes of its arguments.
type Settings interface {
	// Open sends nothing. Package stored turns what the source fetches into documents.
	Open(env Env) (providers.Source, error)
}

// Env is what a source is opened with.
type Env struct {
	Format   format.Options
	Secrets  *secret.Set
	HTTP     *rest.Client       // one for all sources, which share tokens and rate limits
	Database providers.Database // nil unless the kind reads a Statement
}

// OnlyNew is an argument of every kind that lists files. Package config reads
// it, and stored.Reading.Files obeys it.
var OnlyNew = language.Argument{Name: "only_new", Type: language.Flag, Default: "false", Doc: "Skips the files that earlier runs have loaded."}

// ListsFiles reports whether each document of the kind is a file with a name.
func (k *Kind) ListsFiles() bool { return k.Argument(OnlyNew.Name) != nil }
