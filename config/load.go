package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/suggest"
)

// loader is one call of Load. After a mistake it decodes on, with what the
// mistake spoiled left unknown, so that no rule reports it a second time.
type loader struct {
	report
	Options
	env   *expr.Env
	cache *fileCache

	// blocks are the top-level blocks by type, in the order written.
	blocks map[string][]*hclsyntax.Block
	// unreadable holds the types of which a block could not be read, so that
	// a reference to nothing may be no mistake.
	unreadable map[string]bool

	// strayTables is set when a table's source is in doubt.
	strayTables bool

	// declaredSecrets holds the values of variables marked sensitive.
	declaredSecrets map[string]bool

	// clockReaders says of each local, and of its members, whether it calls timestamp().
	clockReaders map[string]bool

	inputs    map[string]expr.Value // from -var and -var-file
	databases map[string]*Database
	auths     map[string]*authBlock
	sources   map[string]*sourceBlock
	tables    map[string]*tableBlock
}

// topLevel gives the labels of each top-level block.
var topLevel = map[string][]string{
	"variable": {"NAME"},
	"locals":   nil,
	"database": {"NAME"},
	"auth":     {"KIND", "NAME"},
	"source":   {"KIND", "NAME"},
	"table":    {"NAME"},
}

// Load reads a configuration. It is nil when any diagnostic is an error.
func Load(opts Options) (*Config, []Diagnostic) {
	opts.Dir = cmp.Or(opts.Dir, ".")
	l := &loader{
		report: newReport(opts.Secrets), Options: opts,
		cache:  &fileCache{dir: opts.Dir, texts: map[string]string{}},
		blocks: map[string][]*hclsyntax.Block{}, unreadable: map[string]bool{}, clockReaders: map[string]bool{},
		inputs: map[string]expr.Value{}, databases: map[string]*Database{}, auths: map[string]*authBlock{},
		sources: map[string]*sourceBlock{}, tables: map[string]*tableBlock{}, declaredSecrets: map[string]bool{},
	}
	l.env = &expr.Env{
		Vars: map[string]expr.Value{}, Locals: map[string]expr.Value{}, RunLocals: map[string]expr.Node{},
		Getenv: l.getenv, ReadFile: l.cache.read, Source: l.source,
		Lenient: opts.ValidateOnly, Now: time.Now(),
	}
	config := l.load()
	if l.failed() {
		return nil, l.diagnostics()
	}
	config.anchorPaths(opts.Dir)
	return config, l.diagnostics()
}

func (l *loader) load() *Config {
	names, variableFiles, err := listFiles(l.Dir)
	if l.failOn(err, hcl.Range{}, "Cannot read directory") {
		return nil
	}
	if len(names) == 0 {
		dir, _ := filepath.Abs(l.Dir) // only for the message
		l.fail(hcl.Range{}, "No configuration files", "There is no *.hcl file in %s. Run decant in the configuration's directory, name it with -chdir, or start one with decant init.", dir)
		return nil
	}
	for _, name := range names {
		l.collect(l.parseFile(name, filepath.Join(l.Dir, name)))
	}

	l.readVariables(variableFiles)
	l.readLocals()
	config := &Config{Secrets: l.secrets, Databases: l.readDatabases(), Auths: l.readAuths()}
	tables := l.declareTables()
	sources := l.readSources()
	l.readTables(tables)
	for _, source := range sources {
		source.complete()
		source.completeControl()
		source.warnOfStaleStamps()
	}
	l.checkPhysicalNames(tables)
	config.Sources = l.orderSources(sources)
	config.Inputs, config.Fingerprint = l.savedInputs(), l.fingerprint()
	return config
}

func (l *loader) getenv(name string) (string, bool) {
	for _, entry := range slices.Backward(l.Environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			// CI sets a secret that it withholds to nothing, and validate needs none.
			return value, value != "" || !l.ValidateOnly
		}
	}
	return "", false
}

// collect files a body's blocks by type.
func (l *loader) collect(body *hclsyntax.Body, whole bool) {
	types := slices.Sorted(maps.Keys(topLevel))
	if !whole {
		for _, name := range types {
			l.unreadable[name] = true
		}
	}
	for name, attr := range body.Attributes {
		l.fail(attr.NameRange, "Argument outside a block", "%s belongs in a block. To give variables their values, use a file whose name ends in %s.", name, autoVariablesSuffix)
	}
	for _, b := range body.Blocks {
		labels, ok := topLevel[b.Type]
		switch {
		case !ok:
			l.fail(b.TypeRange, "Unknown block", "There is no top-level block of type %q.%s", b.Type, suggest.Hint(b.Type, types))
			l.unreadable[suggest.Nearest(b.Type, types)] = true
		case !l.checkLabels(b, labels) || !l.checkName(b):
			l.unreadable[b.Type] = true
		default:
			l.blocks[b.Type] = append(l.blocks[b.Type], b)
		}
	}
}

func (l *loader) checkLabels(b *hclsyntax.Block, labels []string) bool {
	if len(b.Labels) != len(labels) {
		header := b.Type
		for _, label := range labels {
			header += ` "` + label + `"`
		}
		l.fail(b.DefRange(), "Wrong labels", "Write this block as %s { ... }.", header)
	}
	return len(b.Labels) == len(labels)
}

func labelOf(b *hclsyntax.Block) string { return b.Labels[len(b.Labels)-1] }

// checkName reports whether b's name is valid and not yet taken.
func (l *loader) checkName(b *hclsyntax.Block) bool {
	if len(b.Labels) == 0 {
		return true
	}
	name, at := labelOf(b), b.LabelRanges[len(b.Labels)-1]
	// A table's label is its name in the database too, which may be anything.
	if name == "" || b.Type != "table" && !hclsyntax.ValidIdentifier(name) {
		l.fail(at, "Invalid name", "A name begins with a letter or underscore, and goes on with letters, digits, underscores and dashes.")
		return false
	}
	for _, other := range l.blocks[b.Type] {
		if labelOf(other) == name {
			l.fail(at, "Duplicate "+b.Type, "There is already a %s named %q, at %s. Rename one of them.", b.Type, name, where(other.DefRange()))
			return false
		}
	}
	return true
}
