package config

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
)

// shared is what the modules of one Load have in common. After a mistake Load
// decodes on, with what the mistake spoiled left unknown, so that no rule
// reports it a second time.
type shared struct {
	report
	Options
	now          time.Time
	cache        *fileCache
	declarations *graph
	lacks        *lacks
	test         *testFile // nil outside a test
	copies       copies

	// declaredSecrets holds the values of variables marked sensitive.
	declaredSecrets map[string]bool
	inputs          map[string]expr.Value // from -var and -var-file

	// These have the declarations of all modules, as they are evaluated.
	config         *Config
	databaseBlocks map[*Database]*block
	allSources     []*sourceBlock
	allTables      []*tableBlock
	allCalls       []*moduleCall
	allInstances   []*loader
	// strayTables is set when a table's source is in doubt.
	strayTables bool

	root          *loader
	loaders       map[address.Module]*loader
	folders       map[string]*folder // by real path
	instanceCount int
	dependencies  map[*block][]dependency
	// literals are compiled once for all the instances of a module.
	literals map[hclsyntax.Expression]argument
}

// loader is the scope of one module: its blocks, and what their references can name.
type loader struct {
	*shared
	module address.Module
	location
	*folder

	// These are nil in the root.
	caller    *loader
	instance  *instance // what its findings are told of
	arguments *block    // the module block, as the caller reads it for this instance
	// each is set only in the caller's scope for the arguments of a module block with for_each.
	each *expr.Value

	inherited inherited // read it by defaults
	// rehearsal is set in an instance that is only checked, as its for_each is unknown, or is empty and makes it absent.
	rehearsal, absent bool

	// clockReaders says of each input and local, and of a local's members, whether it calls timestamp().
	clockReaders map[string]bool

	env       *expr.Env // variables and locals
	databases map[string]*Database
	auths     map[string]*authBlock
	sources   map[string]*sourceBlock
	tables    map[string]*tableBlock
	calls     map[string]*moduleCall
	outputs   map[string]output
}

// Load reads a configuration. It is nil when any diagnostic is an error.
func Load(opts Options) (*Config, []Diagnostic) {
	opts.Dir = cmp.Or(opts.Dir, ".")
	s := newShared(opts)
	if !s.openTest() {
		return nil, s.diagnostics()
	}
	root := s.newLoader(address.Module{}, location{dir: opts.Dir, shown: "."}, newFolder())
	s.root, s.loaders[root.module] = root, root
	if variableFiles, found := root.readFiles(); found {
		root.readVariables(variableFiles)
		root.declare()
		if s.declarations.run() {
			s.complete()
			root.finishTest()
		}
	}
	if opts.OnDemand {
		s.postponeWithheld()
	}
	if s.failed() {
		return nil, s.diagnostics()
	}
	for _, source := range s.allSources {
		source.noteReadWith()
	}
	s.config.Inputs, s.config.Fingerprint = map[string]string{}, root.fingerprint()
	for name, value := range s.inputs {
		if text, ok := root.public(value); ok && value.WhollyKnown() {
			s.config.Inputs[name] = text
		}
	}
	if opts.OnDemand {
		s.config.Parts = root.parts()
	}
	s.config.incomplete = s.newIncomplete()
	if opts.Folder != nil {
		root.describeFolder(opts.Folder)
	}
	return s.config, s.diagnostics()
}

// complete settles and checks what needs all declarations.
func (s *shared) complete() {
	for _, source := range s.allSources {
		source.complete()
	}
	checkPhysicalNames(s.allTables)
	for _, l := range s.allInstances {
		l.arguments.dependsOn() // for its mistakes, even if the module has no source
	}
	s.config.Sources = s.loadOrder(s.allSources)
	s.readMoves()
}

func newShared(opts Options) *shared {
	s := &shared{
		report: newReport(opts.Secrets), Options: opts, now: time.Now(), cache: &fileCache{texts: map[fileName]string{}},
		lacks: newLacks(), databaseBlocks: map[*Database]*block{},
		declaredSecrets: map[string]bool{}, inputs: map[string]expr.Value{},
		loaders: map[address.Module]*loader{}, folders: map[string]*folder{}, dependencies: map[*block][]dependency{},
		literals: map[hclsyntax.Expression]argument{},
	}
	s.declarations, s.config = newGraph(&s.report), &Config{Secrets: s.secrets}
	s.copies = copies{locked: sync.OnceValue(s.readLockFile), used: map[string]*pin{}, obtain: findCopy}
	return s
}

func (s *shared) newLoader(module address.Module, at location, f *folder) *loader {
	l := &loader{
		shared: s, module: module, location: at, folder: f, inherited: rootDefaults,
		clockReaders: map[string]bool{}, calls: map[string]*moduleCall{}, outputs: map[string]output{},
		databases: map[string]*Database{}, auths: map[string]*authBlock{}, sources: map[string]*sourceBlock{}, tables: map[string]*tableBlock{},
		env: &expr.Env{
			Module: module, Vars: map[string]expr.Value{}, Locals: map[string]expr.Value{}, RunLocals: map[string]expr.Node{},
			Getenv: s.environment(at), Source: s.source, Lenient: s.ValidateOnly, Now: s.now,
			RootFolder: &s.Dir,
		},
	}
	l.env.ReadFile = l.readFile
	s.prepareForTest(l.env)
	l.env.Postpone = l.postponeEnv
	l.env.Output = func(reference hcl.Traversal) (expr.Value, hcl.Traversal) {
		found, rest, _ := l.readModuleReference(reference) // compile has checked it
		return found.value, rest
	}
	return l
}

// readFiles collects the root's blocks, and returns the files that set variables unasked.
func (l *loader) readFiles() (variableFiles []string, found bool) {
	names, variableFiles, err := listFiles(l.dir)
	if l.failOn(err, hcl.Range{}, "Cannot read directory") {
		return nil, false
	}
	if len(names) == 0 {
		dir, _ := filepath.Abs(l.dir) // only for the message
		l.fail(hcl.Range{}, "No configuration files", "There is no *.hcl file in %s. Run decant in the configuration's directory, name it with -chdir, or start one with decant init.", dir)
	}
	l.parseFiles(names)
	if real, err := realPath(l.dir); err == nil { // a module that calls the root is in a cycle
		l.folders[real] = l.folder
	}
	return variableFiles, len(names) > 0
}

// declare adds the module's declarations to the graph.
func (l *loader) declare() {
	each := func(kind address.Kind, read func(*hclsyntax.Block)) {
		for _, syntax := range l.blocks[string(kind)] {
			l.declarations.add(l.module.Address(kind, labelOf(syntax)), func() { read(syntax) })
		}
	}
	l.declareLocals()
	if l.caller == nil {
		each(address.Database, func(syntax *hclsyntax.Block) {
			b := l.open(syntax)
			b.addDatabase(b.Text("url"))
		})
	}
	if l.caller == nil && len(l.blocks["database"]) == 0 {
		empty := &hclsyntax.Block{Type: "database", Labels: []string{"default"}, Body: new(hclsyntax.Body)}
		l.open(empty).addDatabase("sqlite:decant.db")
	}
	each(address.Auth, l.readAuth)
	each(address.Source, l.readSource)
	// SQL may name a table that is read after it, so all are known beforehand.
	for _, syntax := range l.blocks["table"] {
		l.declareTable(syntax)
	}
	for _, syntax := range l.blocks["module"] {
		l.declareCall(syntax)
	}
	each(outputNode, l.readOutput)
}

func (s *shared) getenv(name string) (string, bool) {
	for _, entry := range slices.Backward(s.Environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			// CI sets a secret that it withholds to nothing, and validate needs none.
			return value, value != "" || !s.ValidateOnly
		}
	}
	return "", false
}
