package config

import (
	"fmt"
	"time"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Source is a source block.
type Source struct {
	Label    string
	Kind     string // such as "http", "file", "azure_blob" or "sql"
	Summary  string // for a plan, without secrets: "GET https://shop.example/${each.company}/orders"
	Database *Database
	Format   format.Options

	// Each of those four kinds sets one of these, and other kinds none.
	HTTP  *providers.HTTP
	Files *providers.Files
	Blobs *providers.Blobs
	Query *SQL

	settings kinds.Settings

	Control         *Control
	Parallelism     int
	ContinueOnError bool
	OnIncomplete    string // "fail", "warn", or empty to decide by what is at stake
	OnlyNew         bool
	Cursor          *Cursor
	PreSQL, PostSQL []*SQL
	DependsOn       []*Source // named or implied

	Tables []*Table // parents before their children, tables of rejects last

	inModule address.Module
}

// Address is how commands and messages name the source.
func (s *Source) Address() string { return s.address().String() }

func (s *Source) address() address.Address { return s.inModule.Address(address.Source, s.Label) }

// ListsFiles reports whether each of the source's documents is a file or blob with a name.
func (s *Source) ListsFiles() bool {
	kind := language.Find(kinds.Sources, s.Kind)
	return s.Files != nil || s.Blobs != nil || kind != nil && kind.ListsFiles()
}

// Open is how the decant command opens a source. The exported fields come
// first, since a program may have set or changed them.
func (s *Source) Open(env kinds.Env) (providers.Source, error) {
	settings := s.settings
	switch {
	case s.HTTP != nil:
		settings = (*kinds.HTTP)(s.HTTP)
	case s.Files != nil:
		settings = (*kinds.Files)(s.Files)
	case s.Blobs != nil:
		settings = (*kinds.Blobs)(s.Blobs)
	case s.Query != nil:
		settings = kinds.Query(s.Query.Render)
	case settings == nil:
		return nil, fmt.Errorf("no provider for a %q source", s.Kind)
	}
	env.Format = s.Format
	return settings.Open(env)
}

// Control is a control block, or with no Query a for_each.
type Control struct {
	Query    *SQL
	Database *Database
	Rows     [][]providers.Field // of for_each
	Key      []string

	sentAs       map[string]secret.Suspicion // of the names that requests give each column, by its own in lower case
	placeholders []placeholder
}

// Cursor is a cursor block.
type Cursor struct {
	Path        *format.Path // in each record; for a token, in the last page
	Type        string       // "timestamp", "number", "text" or "token"
	Initial     schema.Raw
	Lookback    time.Duration // of a timestamp
	LookbackBy  int64         // of a number
	Window      time.Duration
	InputFormat string
	Format      string
	Zone        *time.Location // nil when not given
}
