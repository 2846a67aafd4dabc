package config

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/gitmodule"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/suggest"
)

// location is where a module's files are.
type location struct {
	dir   string // as the system opens it
	shown string // as messages name it: from the root's folder, with slashes
	pin   *pin   // nil unless it came from git, as all does that such a module calls
}

func (at location) fetched() bool { return at.pin != nil }

// folder is what a module's files declare. All instances share it.
type folder struct {
	// blocks are the top-level blocks by type, in the order written.
	blocks map[string][]*hclsyntax.Block
	// unreadable holds the types of which a block could not be read, so that
	// a reference to nothing may be no mistake.
	unreadable map[string]bool
	named      map[blockName]*hclsyntax.Block
	// schemas has the results of schemaOf, as a copy for each block would be much of the memory.
	schemas map[[2]*language.Block]*language.Block
}

type blockName struct{ blockType, label string }

func newFolder() *folder {
	return &folder{
		blocks: map[string][]*hclsyntax.Block{}, unreadable: map[string]bool{}, named: map[blockName]*hclsyntax.Block{},
		schemas: map[[2]*language.Block]*language.Block{},
	}
}

func (f *folder) has(blockType, label string) bool {
	return f.named[blockName{blockType, label}] != nil
}

// labels returns the names of the blocks of a type, sorted.
func (f *folder) labels(blockType string) []string {
	return slices.Sorted(slices.Values(each.Map(f.blocks[blockType], labelOf)))
}

// locate turns the source of a module block of l into the place of its files.
func (l *loader) locate(call *hclsyntax.Block) (_ location, ok bool) {
	attr := call.Body.Attributes["source"]
	if attr == nil {
		l.fail(call.DefRange(), "Missing source", `This module block needs source, such as source = "./modules/%s".`, labelOf(call))
		return location{}, false
	}
	at := attr.Expr.Range()
	template, isTemplate := attr.Expr.(*hclsyntax.TemplateExpr)
	if !isTemplate || !template.IsStringLiteral() {
		l.fail(at, "Invalid source", `A module's source is plain text in quotes, such as "./modules/%s", without references or functions.`, labelOf(call))
		return location{}, false
	}
	literal, _ := template.Value(nil) // a literal cannot fail
	source := literal.AsString()
	if gitmodule.Is(source) {
		return l.locateGit(source, at)
	}

	relative := strings.ReplaceAll(source, `\`, "/")
	if first, _, _ := strings.Cut(relative, "/"); first != "." && first != ".." {
		l.fail(at, "Invalid source", `The path of a module's folder begins with ./ or ../, as in "./modules/%s", and starts at the folder of this file. `+
			`A repository is written git::URL//FOLDER?ref=TAG.`, labelOf(call))
		return location{}, false
	}
	if l.fetched() {
		return l.locateBeside(relative, at)
	}
	return location{dir: filepath.Join(l.dir, relative), shown: path.Join(l.shown, relative)}, true
}

// realPath is the same for all the paths of one folder.
func realPath(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// readFolder parses the files of the module that c calls, unless that has been done. It returns nil if there are none.
func (c *moduleCall) readFolder() *folder {
	l, at := c.from, c.syntax.Body.Attributes["source"].Expr.Range()
	real, err := realPath(c.location.dir)
	if errors.Is(err, fs.ErrNotExist) {
		l.fail(at, "Module not found", "There is no folder %s. A module's path starts at the folder of the file that calls it.", c.location.shown)
		return nil
	}
	if l.failOn(err, at, "Cannot read module") {
		return nil
	}
	if known := l.folders[real]; known != nil {
		return known
	}
	if info, err := os.Stat(real); err == nil && !info.IsDir() {
		l.fail(at, "Invalid source", "%s is a file. Name the folder that holds the module's files.", c.location.shown)
		return nil
	}
	names, variableFiles, err := listFiles(real)
	if l.failOn(err, at, "Cannot read module") {
		return nil
	}
	if len(names) == 0 && c.location.fetched() {
		l.fail(at, "Empty module", "There is no *.hcl file in %s. Name the module's folder after a double slash: git::URL//FOLDER?ref=TAG.", c.location.pin.source)
		return nil
	}
	if len(names) == 0 {
		l.fail(at, "Empty module", "There is no *.hcl file in %s.", c.location.shown)
		return nil
	}
	for _, name := range variableFiles {
		l.warn(at, "Values not used", "%s is not read, since only a module block sets a module's variables. Give its values here.", path.Join(c.location.shown, name))
	}
	reader := c.newLoader(c.unkeyed(), newFolder())
	reported := len(l.found)
	reader.parseFiles(names)
	reader.checkModuleBlocks()
	for i := reported; i < len(l.found); i++ { // the parser knows of no call
		l.found[i].in = reader.instance
	}
	l.folders[real] = reader.folder
	return reader.folder
}

func (l *loader) parseFiles(names []string) {
	for _, name := range names {
		l.collect(l.parseFile(path.Join(l.shown, name), filepath.Join(l.dir, name)))
	}
}

// isCallArgument reports whether a module block has an argument of that name for itself.
func isCallArgument(name string) bool {
	return language.Module.Argument(name) != nil
}

// checkModuleBlocks refuses what only the root can have.
func (l *loader) checkModuleBlocks() {
	for _, b := range l.blocks["database"] {
		l.fail(b.DefRange(), "Database in a module", "Only the root configuration declares databases. Move this block there, and give the module block database = database.%s.", labelOf(b))
		l.unreadable["database"] = true
	}
	for _, b := range l.blocks["variable"] {
		if name := labelOf(b); isCallArgument(name) {
			l.fail(b.LabelRanges[0], "Reserved name", "The name %s is kept for an argument of the module block itself, so no caller could set this variable. Give it another name.", name)
		}
	}
}

// collect files a body's blocks by type.
func (l *loader) collect(body *hclsyntax.Body, whole bool) {
	types := sortedNames(kinds.Language)
	if !whole {
		for _, name := range types {
			l.unreadable[name] = true
		}
	}
	for name, attr := range body.Attributes {
		l.fail(attr.NameRange, "Argument outside a block", "%s belongs in a block. To give variables their values, use a file whose name ends in %s.", name, autoVariablesSuffix)
	}
	for _, b := range body.Blocks {
		allowed := language.Find(kinds.Language, b.Type)
		switch {
		case allowed == nil:
			l.fail(b.TypeRange, "Unknown block", "There is no top-level block of type %q.%s", b.Type, suggest.Hint(b.Type, types))
			l.unreadable[suggest.Nearest(b.Type, types)] = true
		case !l.checkLabels(b, allowed) || !l.checkName(b):
			l.unreadable[b.Type] = true
		default:
			l.blocks[b.Type] = append(l.blocks[b.Type], b)
		}
	}
}

func (l *loader) checkLabels(b *hclsyntax.Block, allowed *language.Block) bool {
	ok := len(b.Labels) == len(allowed.Labels)
	if !ok {
		l.fail(b.DefRange(), "Wrong labels", "Write this block as %s { ... }.", allowed.Header())
	}
	return ok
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
	if other := l.named[blockName{b.Type, name}]; other != nil {
		l.fail(at, "Duplicate "+b.Type, "There is already a %s named %q, at %s. Rename one of them.", b.Type, name, where(other.DefRange()))
		return false
	}
	l.named[blockName{b.Type, name}] = b
	return true
}
