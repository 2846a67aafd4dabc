package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers"
)

// scope says what an expression may refer to. Every scope but that of a
// variable's value has var, local and module; the zero scope has nothing else.
type scope struct {
	roots    string       // those of each, cursor, job, page, run, response, row and table that it has
	source   *sourceBlock // which supplies each and cursor; nil when in doubt
	job      []string     // the names captured so far
	jobKnown bool         // false when a mistake leaves job in doubt
	literal  bool         // a variable's value, which can refer to nothing
	// references admits auth.NAME and its like as values, as in an input or output.
	references bool
	// row is set while an auth block is decoded for one control row, whose values are then known.
	row *providers.Scope

	record      *expr.Record // what field() reads, where row is among the roots
	isCondition bool         // a where or a check, which is over the record even without field()
}

func (s scope) allows(root string) bool { return slices.Contains(strings.Fields(s.roots), root) }

// homes says where each load-time object can be used.
var homes = map[string]string{
	"each":     "a source's requests, path and hooks, its tables' schema, name, where, checks, value and default, the credentials and addresses of an auth block, and the arguments of a module block with for_each",
	"cursor":   "a source's requests and path; the query of a source \"sql\" has @cursor_value",
	"job":      "the requests that follow a start or poll block with a capture",
	"page":     "the url, query, headers and body of a source \"http\" itself",
	"run":      "locals, requests, paths, SQL, and a column's value and default",
	"request":  "the headers of an auth \"signed\"",
	"response": "a column's value and default, where, and a check's condition",
	"row":      "a column's value and default, where, and a check's condition",
	"table":    "SQL, as table.NAME.sql_name",
}

// argument is a compiled expression.
type argument struct {
	node    expr.Node // nil when the argument is left out or at fault
	preview expr.Value
	uses    map[string]bool               // roots such as "each", and attributes such as "cursor.until"
	tables  map[address.Address]hcl.Range // those whose sql_name it reads
}

// compile checks every reference in x, also those in branches that are not
// taken, and evaluates it as far as is possible before a load.
func (l *loader) compile(x hclsyntax.Expression, s scope) argument {
	a := argument{uses: map[string]bool{}, tables: map[address.Address]hcl.Range{}}
	valid := true
	for _, reference := range x.Variables() {
		root, name := reference.RootName(), stepName(reference, 1)
		if root == "local" || root == "var" {
			l.declarations.need(l.module.Address(address.Kind(root), name), reference.SourceRange()) // in a cycle it stays unknown
		}
		valid = l.checkReference(reference, s) && valid
		a.uses[root], a.uses[root+"."+name] = true, true
		if root == "local" && l.env.RunLocals[name] != nil {
			a.uses["run"] = true
		}
		if l.readsClock(reference) {
			a.uses["timestamp()"] = true
		}
		if root == "table" && l.tables[name] != nil && stepName(reference, 2) == "sql_name" {
			a.tables[l.tables[name].address()] = reference.SourceRange()
		}
	}
	for _, call := range callsIn(x) {
		a.uses[call.Name+"()"] = true
		if l.failOn(expr.CheckCall(call), call.NameRange, "") {
			valid = false
		} else if call.Name == "field" && !s.allows("row") {
			valid = false
			l.fail(call.NameRange, "field() not available here", "field() reads the record, and can be used only in %s.", homes["row"])
		} else if call.Name == "ident" && !s.allows("table") {
			valid = false
			l.fail(call.NameRange, "ident() outside SQL", "ident() quotes a name in a query or hook, and can be used only there.")
		}
	}
	if !valid {
		return a
	}
	each := expr.Each{Instance: l.each}
	if s.source != nil {
		each = s.source.each
	}
	var over *expr.Record
	if s.allows("row") && (a.uses["field()"] || s.isCondition) {
		over = s.record
	}
	metBefore := len(l.lacks.met)
	node := l.env.CompileOver(over, x, each)
	readClock := a.uses["timestamp()"]
	preview, err := node(expr.Frame{Scope: s.row, ReadClock: &readClock, UsesTable: func(table address.Address, at hcl.Range) {
		if _, noted := a.tables[table]; !noted {
			a.tables[table] = at
		}
	}})
	a.uses["timestamp()"] = readClock
	if !l.failOn(err, x.Range(), "") && l.checkBlockUses(x, preview, a.tables, s) {
		a.node, a.preview = node, preview
		l.noteLacks(x, &a, metBefore, over != nil)
	}
	if a.preview.Sensitive() {
		l.sensitive[x.Range()] = append(l.sensitive[x.Range()], a.preview)
	}
	return a
}

// checkBlockUses refuses the references that have come to x through variables, locals and outputs, where they are of no use.
func (l *loader) checkBlockUses(x hclsyntax.Expression, v expr.Value, tables map[address.Address]hcl.Range, s scope) bool {
	to, isReference := v.FirstReference()
	switch {
	case len(tables) > 0 && !s.allows("table"):
		l.fail(x.Range(), "Reference not available here", "sql_name can be used only in SQL. Pass on the table itself, as in table.NAME, and add .sql_name where the SQL is written.")
	case isReference && !s.references:
		l.fail(x.Range(), "Reference not available here", "This needs a value, and is given a reference to %s.", to)
	default:
		return true
	}
	return false
}

func callsIn(x hclsyntax.Expression) (calls []*hclsyntax.FunctionCallExpr) {
	visit(x, func(node hclsyntax.Node) {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			calls = append(calls, call)
		}
	})
	return calls
}

func visit(x hclsyntax.Expression, each func(hclsyntax.Node)) {
	_ = hclsyntax.VisitAll(x, func(node hclsyntax.Node) hcl.Diagnostics { // only the callback's diagnostics come back
		if inner, ok := node.(hclsyntax.ChildScope); ok {
			node = inner.Expr
		}
		each(node)
		return nil
	})
}

func stepName(reference hcl.Traversal, i int) string {
	if i >= len(reference) {
		return ""
	}
	return expr.StepName(reference[i])
}

func (l *loader) checkReference(reference hcl.Traversal, s scope) bool {
	root, name, at := reference.RootName(), stepName(reference, 1), reference.SourceRange()
	switch {
	case s.literal:
		l.fail(at, "Reference not allowed", "A variable's value cannot refer to anything. Put text in double quotes.")
	case root == "var" && l.has("variable", name), root == "each" && l.each != nil && name == "":
		return true
	case root == "each" && l.each != nil:
		return l.checkAttribute(reference, l.each.Keys())
	case root == "module":
		_, _, ok := l.readModuleReference(reference)
		return ok
	case s.references && slices.Contains(blockRoots, root):
		return l.checkBlockReference(reference)
	case root == "var":
		return l.checkDeclared(reference, "variable", slices.Sorted(maps.Keys(l.env.Vars)))
	case root == "local" && l.env.RunLocals[name] != nil && !s.allows("run"):
		l.fail(at, "Reference not available here", "local.%s reads run, which can be used only in %s.", name, homes["run"])
	case root == "local":
		return l.checkDeclared(reference, "locals", slices.Sorted(maps.Keys(l.env.Locals)))
	case root == "path":
		return l.checkAttribute(reference, []string{"module", "root", "cwd"})
	case homes[root] == "":
		l.unknownRoot(reference, s)
	case !s.allows(root):
		l.fail(at, "Reference not available here", "%s can be used only in %s.", l.source(at), homes[root])
	case root == "each":
		return s.source == nil || s.source.checkEach(reference)
	case root == "job" && s.jobKnown && len(s.job) == 0:
		l.fail(at, "Nothing captured", `No step before this request captures a value. Add one to a start or poll block: capture = { %s = "$.path" }.`, name)
	case root == "job":
		return !s.jobKnown || name == "" || l.checkAttribute(reference, s.job)
	case root == "cursor" && s.source != nil && !s.source.Has("cursor"):
		l.fail(at, "No cursor", "%s has no cursor block.", s.source.Address())
	case root == "table":
		if !l.checkBlockReference(reference) {
			return false
		}
		if len(reference) == 3 && stepName(reference, 2) == "sql_name" {
			return true
		}
		l.fail(at, "Invalid reference", "Write table.%s.sql_name for the table's name in SQL.", name)
	default:
		return l.checkAttribute(reference, expr.Attributes(root))
	}
	return false
}

func (l *loader) unknownRoot(reference hcl.Traversal, s scope) {
	root := reference.RootName()
	hint := " Put text in double quotes."
	if _, ok := l.env.Vars[root]; ok {
		hint = " Did you mean var." + root + "?"
	} else if _, ok := l.env.Locals[root]; ok {
		hint = " Did you mean local." + root + "?"
	} else if len(reference) > 1 {
		hint = suggest.Hint(root, strings.Fields("var local module "+s.roots))
		if root == "env" {
			hint = ` Did you mean env("` + stepName(reference, 1) + `")?`
		}
	}
	l.fail(reference[0].SourceRange(), "Unknown name", "There is nothing named %q here.%s", root, hint)
}

// checkDeclared checks the NAME of a reference such as var.NAME.
func (l *loader) checkDeclared(reference hcl.Traversal, blockType string, names []string) bool {
	name, noun := stepName(reference, 1), strings.TrimSuffix(blockType, "s")
	switch {
	case slices.Contains(names, name):
		return true
	case name == "":
		l.fail(reference.SourceRange(), "Invalid reference", "Name the %s: %s.NAME.", noun, reference.RootName())
	case !l.unreadable[blockType]:
		l.fail(reference.SourceRange(), "Unknown "+noun, "No %s named %q is declared.%s", noun, name, suggest.Hint(name, names))
	}
	return false
}

func (l *loader) checkAttribute(reference hcl.Traversal, names []string) bool {
	name := stepName(reference, 1)
	if !slices.Contains(names, name) {
		l.fail(reference.SourceRange(), "Unknown attribute", "%s has no attribute %q.%s", reference.RootName(), name, suggest.Hint(name, names))
		return false
	}
	return true
}
