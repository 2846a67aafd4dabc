package config

import (
	"net/http"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

var (
	sourceContents = readingContents.and(contents{
		"database for_each parallelism on_error on_incomplete pre_sql post_sql depends_on date_format timezone decimal_separator",
		"control cursor",
	})
	sourceKinds = map[string]contents{
		"http":       httpContents,
		"file":       {arguments: "path only_new"},
		"azure_blob": {arguments: "container_url connection_string pattern only_new"},
		"sql":        {arguments: "query"},
	}
)

const mostParallelism = 99

// sourceBlock is a source block and what it declares.
type sourceBlock struct {
	*block
	*Source
	auth     *authBlock
	spelling schema.Spelling // of all its columns

	eachNames []string // nil until a load, unless for_each is known
	each      expr.Each

	requestParts    []part
	requestsInDoubt bool
	openWindows     bool // no request says where a window ends
	tableUses       []tableUse
	tableBlocks     []*tableBlock
}

// readSource returns nil for a kind that does not exist.
func (l *loader) readSource(syntax *hclsyntax.Block) *sourceBlock {
	b := l.openKind(syntax, sourceContents, sourceKinds)
	if b == nil {
		l.unreadable["source"] = true
		return nil
	}
	s := &sourceBlock{block: b, Source: &Source{Label: labelOf(syntax), Kind: syntax.Labels[0], inModule: l.module}}
	s.read()
	l.sources[s.Label] = s
	return s
}

func (s *sourceBlock) read() {
	s.Database = s.database()
	s.Parallelism = s.integer("parallelism", 1, 1, mostParallelism)
	s.ContinueOnError = s.choice("on_error", "fail", "fail", "continue") == "continue"
	s.OnIncomplete = s.choice("on_incomplete", "", "fail", "warn")
	s.spelling = s.readSpelling("date_format", schema.Spelling{})
	s.readFormat()
	s.readControl()
	s.PreSQL, s.PostSQL = s.readHooks("pre_sql"), s.readHooks("post_sql")
	switch s.Kind {
	case "http":
		s.readHTTP()
	case "file":
		s.Files = &providers.Files{Pattern: s.readPattern("path")}
		s.require("path")
	case "azure_blob":
		s.readBlobs()
	case "sql":
		s.Query = s.readQuery(s.block, scope{roots: "each run table", source: s})
		s.Summary = "SQL query"
	}
	s.readCursor()
}

// readPattern also reads only_new, and adds the pattern to the summary.
func (s *sourceBlock) readPattern(name string) func(providers.Scope) (string, error) {
	s.OnlyNew = s.flag("only_new", false)
	pattern := s.part(name, scope{roots: "each cursor run", source: s})
	if !s.has(name) {
		s.Summary += "**"
		return func(providers.Scope) (string, error) { return "**", nil }
	}
	pattern.rehearse(discarding(render.Glob))
	if pattern.preview.Kind == schema.Text && pattern.preview.Text == "" {
		s.invalid(name, "This cannot be empty.")
	}
	pattern.preview.Leaves(func(leaf expr.Value) { s.warnOfEscapes(name, leaf.Text) })
	s.requestParts = append(s.requestParts, pattern)
	s.Summary += pattern.summary()
	return func(scope providers.Scope) (string, error) {
		return renderPart(pattern, expr.Frame{Scope: &scope}, render.Glob)
	}
}

func (s *sourceBlock) readBlobs() {
	blobs := &providers.Blobs{ContainerURL: strings.TrimSpace(s.text("container_url", "")), ConnectionString: s.text("connection_string", "")}
	s.require("container_url")
	s.hideConnection(blobs.ContainerURL)
	s.hideConnection(blobs.ConnectionString)
	if blobs.ContainerURL != "" && !s.has("connection_string") { // with one, a name is enough
		s.check("container_url", render.CheckURL(blobs.ContainerURL))
	}
	container, _, _ := strings.Cut(blobs.ContainerURL, "?")
	s.Summary = s.secrets.Scrub(strings.TrimSuffix(container, "/")) + "/"
	blobs.Pattern = s.readPattern("pattern")
	s.Blobs = blobs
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
	if s.HTTP != nil {
		s.completeHTTP()
	}
	s.completeFormat()
	s.checkIncremental()

	isAction := s.HTTP != nil && (s.HTTP.Method != http.MethodGet || !s.sure("method"))
	if len(s.Tables) == 0 && !isAction && !s.AllowNoTables && !s.unreadable["table"] && !s.strayTables {
		s.fail(s.syntax.DefRange(), "Source without a table", "No table reads this source. Add a table with source = %[1]s, or have decant discover %[1]s propose one.", s.Address())
	}
}
