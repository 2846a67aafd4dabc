package config

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/record"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Source is a source block.
type Source struct {
	Label    string
	Kind     string // such as "http", "file", "azure_blob" or "sql"
	Summary  string // for a plan, without secrets: "GET https://shop.example/${each.company}/orders"
	Database *Database
	Format   format.Options
	NullIf   *record.Nulls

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

	Freshness runs.Freshness

	NewFields    string         // "warn" or "fail", and empty for "ignore"
	IgnoreFields []*format.Path // from the record

	Tags     []string // its own and those of its module blocks, sorted
	Disabled bool     // it or one of its module blocks has enabled = false

	ReadWith         *ReadWith // nil without checkpoints
	BackfillOnChange bool      // on_change = "backfill"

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

// sourceBlock is a source block and what it declares.
type sourceBlock struct {
	*block
	*Source
	auth     *authBlock
	spelling schema.Spelling // of all its columns

	eachNames []string // nil until a load, unless for_each is known
	each      expr.Each

	// remoteGlob picks the files of a source that lists them on a server.
	remoteGlob func(providers.Scope) (string, error)

	requestParts    []part
	requestsInDoubt bool
	openWindows     bool // no request says where a window ends
	tableUses       []tableUse
	tableBlocks     []*tableBlock
	tagsInDoubt     bool
}

func (l *loader) readSource(syntax *hclsyntax.Block) {
	b := l.open(syntax)
	if b == nil {
		l.unreadable["source"] = true
		return
	}
	s := &sourceBlock{block: b, Source: &Source{Label: labelOf(syntax), Kind: syntax.Labels[0], inModule: l.module}}
	s.context.source = s
	s.Database = s.database()
	s.readChoice()
	s.Parallelism = s.Integer("parallelism")
	s.ContinueOnError = s.Text("on_error") == "continue"
	s.OnIncomplete = s.Text("on_incomplete")
	s.spelling = s.readSpelling("date_format", schema.Spelling{})
	_, err := schema.NewConverter(schema.Type{Kind: schema.DateTime2}, schema.Spelling{Format: s.spelling.Format})
	if !s.check("date_format", err) {
		s.spelling.Format = ""
	}
	s.NullIf = s.readNullIf(nil)
	s.readFormat()
	s.readNewFields()
	s.readControl()
	s.PreSQL, s.PostSQL = s.readHooks("pre_sql"), s.readHooks("post_sql")
	kind := language.Find(kinds.Sources, s.Kind)
	s.OnlyNew = kind.ListsFiles() && s.Flag("only_new")
	s.settings, s.Summary = kind.Decode(s)
	switch settings := s.settings.(type) { // Requests and Statement fill HTTP and Query themselves
	case *kinds.Files:
		s.Files = (*providers.Files)(settings)
	case *kinds.Blobs:
		s.Blobs = (*providers.Blobs)(settings)
	}
	s.readCursor()
	s.readFreshness()
	l.sources[s.Label], l.allSources = s, append(l.allSources, s)
}

func (s *sourceBlock) Unfinished(name, detail string, args ...any) {
	report, summary := s.warn, "Invalid "+name
	if s.ValidateOnly {
		report = s.fail
	}
	if !s.Has(name) {
		summary = "Missing " + name
	}
	if !s.isTest() { // which calls no server, and may have a stand-in here
		report(s.at(name), summary, detail, args...)
	}
}

// complete settles and checks what depends on the source's tables.
func (s *sourceBlock) complete() {
	for _, t := range s.tableBlocks {
		s.Tables = append(s.Tables, t.Table)
	}
	for _, t := range s.tableBlocks {
		if t.ownRejects != nil {
			s.Tables = append(s.Tables, t.ownRejects.Table)
		}
	}
	isAction := s.HTTP != nil && s.completeHTTP()
	s.completeFormat()
	s.checkIncremental()
	s.checkChanged()
	s.readOnChange()

	if len(s.Tables) == 0 && !isAction && !s.AllowNoTables && !s.unreadable["table"] && !s.strayTables {
		s.fail(s.syntax.DefRange(), "Source without a table", "No table reads this source. Add a table with source = %[1]s, or have decant discover %[1]s propose one.", s.Address())
	}
	if s.Control != nil {
		s.Control.concealSent(s.secrets)
		s.checkPlaceholders()
	}
	s.warnOfStaleStamps()
}
