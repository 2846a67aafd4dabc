package config

import (
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// finishTest reads the rest of a test's run, once the root module l has been evaluated.
func (l *loader) finishTest() {
	t := l.test
	if t == nil {
		return
	}
	t.env.Vars, t.env.Locals = l.env.Vars, maps.Clone(l.env.Locals)
	t.tables, t.calls, t.databases = l.tables, l.calls, l.databases
	b, run := t.run, l.Test.Run
	run.Targets, run.Sample = b.Texts("target"), b.Integer("sample")
	if b.Has("target") && b.Sure("target") && len(run.Targets) == 0 {
		b.fail(b.at("target"), "Empty target", "This list names nothing to load. To load every source, leave target out.")
	}
	run.SkipHooks, run.Backfill, run.FullRefresh = b.Flag("skip_hooks"), b.Flag("backfill"), b.Flag("full_refresh")
	b.OnlyWith(!run.Backfill || !run.FullRefresh, "without backfill", "full_refresh")
	if db := referTo(b, address.Database, "database", databasesOf); db != nil {
		t.database = db.URL
	} else if len(t.config.Databases) > 0 {
		t.database = t.config.Databases[0].URL
	}
	run.Setup = t.readSQL(b, "setup_sql")
	run.Responds = each.Map(b.all("respond"), (*block).readRespond)
	run.Asserts = each.Map(b.all("assert"), t.readAssert)
	if !b.Has("assert") && !b.Has("expect_error") && !b.Has("expect_warning") {
		b.fail(b.syntax.DefRange(), "Nothing is checked", "This run would pass with any rows. Add an assert block, expect_error or expect_warning.")
	}
	t.replaceControlRows()
	t.replaceBlobs()
	t.checkEnvironment()
}

func (b *block) readRespond() testfile.Respond {
	r := testfile.Respond{
		Place: b.place(), URL: strings.TrimSpace(b.Text("url")), Method: strings.ToUpper(b.Text("method")), RequestHeaders: b.headerPairs("request_headers"),
		Status: b.Integer("status"), Headers: b.headerPairs("headers"), Times: b.Integer("times"),
	}
	if b.Sure("url") && !strings.HasPrefix(r.URL, testfile.Any) {
		start, _, _ := strings.Cut(r.URL, "?")
		if u, err := url.Parse(strings.ReplaceAll(start, testfile.Any, "1")); err != nil || u.Host == "" || !isHTTP(r.URL) {
			b.Invalid("url", `Write the whole URL, such as "https://shop.example/orders?page=1".`)
		}
	}
	if v, ok := b.value("request_body"); ok {
		r.RequestBody = new(v.Raw().Text)
	}
	body, _ := b.value("body")
	r.Body = []byte(body.Raw().Text)
	hasType := slices.ContainsFunc(r.Headers, func(h providers.Param) bool { return strings.EqualFold(h.Name, "Content-Type") })
	if body.Kind == schema.Nested && !hasType {
		r.Headers = append(r.Headers, providers.Param{Name: "Content-Type", Value: "application/json"})
	}
	if path := b.Text("body_file"); path != "" {
		var err error
		r.Body, err = os.ReadFile(path)
		if err != nil {
			b.Invalid("body_file", "Cannot read %s: %v.", filepath.ToSlash(path), errors.Unwrap(err))
		}
	}
	b.AtMostOne("body", "body_file")
	return r
}

func (b *block) headerPairs(name string) []providers.Param {
	pairs := b.Pairs(name)
	for _, pair := range pairs {
		b.check(name, render.CheckHeaderName(pair.Name))
	}
	return pairs
}

func (t *testFile) readAssert(b *block) testfile.Assert {
	assert := testfile.Assert{Place: b.place(), Query: t.readSQL(b, "query")}
	rows, ok := b.value("rows")
	if ok && !rows.IsList() {
		b.Invalid("rows", "This must be a list of rows, such as [[1, \"a\"], [2, \"b\"]], and is %s. One value alone is [[1]].", rows.Describe())
		return assert
	}
	for i, row := range rows.Items() {
		switch {
		case !row.IsList():
			b.fail(b.itemAt("rows", i), "Invalid rows", "Each row must be a list of values, and this is %s. One value alone is [[1]].", row.Describe())
		case slices.ContainsFunc(row.Items(), func(v expr.Value) bool { return v.Kind == schema.Nested }):
			b.fail(b.itemAt("rows", i), "Invalid rows", "A value must be text, a number, true, false or null. Write a column's JSON as text.")
		case len(row.Items()) != len(rows.Items()[0].Items()):
			b.fail(b.itemAt("rows", i), "Invalid rows", "Every row must have as many values as the first, which has %d.", len(rows.Items()[0].Items()))
		default:
			assert.Rows = append(assert.Rows, each.Map(row.Items(), expr.Value.Raw))
			continue
		}
		break
	}
	return assert
}

// readSQL returns nil for SQL that is left out or at fault.
func (t *testFile) readSQL(b *block, name string) *testfile.SQL {
	if attr := b.attribute(name); attr != nil {
		visit(attr.Expr, t.reachIntoModule)
	}
	a := b.expression(name)
	if a.node == nil || !b.Has(name) {
		return nil
	}
	var databases []string
	for named, at := range a.tables {
		switch table := t.tableAt(named); {
		case table == nil || table.from == nil || table.from.Database == nil:
		case table.NameUsesEach:
			t.fail(at, "Table without one name", "%s is one table for each control row. Write the name of the one that is meant, as SCHEMA_NAME if it has a schema.", table.Address())
		case !slices.Contains(databases, table.from.Database.URL):
			databases = append(databases, table.from.Database.URL)
		}
	}
	if len(databases) > 1 {
		b.Invalid(name, "This names tables of several databases, and can run in only one.")
	}
	sql := &SQL{node: a.node, tableAt: t.tableAt, at: b.at(name)}
	return &testfile.SQL{Render: sql.Render, Database: append(databases, t.database)[0]}
}

// reachIntoModule lets a test write module.crm["acme"].table.deals.sql_name, though
// a module shows its caller only outputs. The reference becomes one to a local that holds the table.
func (t *testFile) reachIntoModule(node hclsyntax.Node) {
	x, ok := node.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return
	}
	module, steps := address.Module{}, x.Traversal
	for len(steps) > 2 && stepName(steps, 0) == "module" {
		call := address.Call{Name: stepName(steps, 1)}
		steps = steps[2:]
		if c := t.loaders[module].calls[call.Name]; c != nil && c.hasForEach() {
			call.Keyed, call.Key, steps = true, stepName(steps, 0), steps[1:]
		}
		module = module.Child(call)
		if t.loaders[module] == nil {
			return // compile says which part is wrong
		}
	}
	if module == (address.Module{}) || len(steps) != 3 || stepName(steps, 0) != "table" {
		return
	}
	table := module.Address(address.Table, stepName(steps, 1))
	value, at := expr.Reference(table), x.Range()
	if t.tableAt(table) == nil {
		value = expr.Value{}
		t.fail(at, "Unknown table", "There is no %s.%s", table, suggest.Hint(table.Name, t.loaders[module].blockNames(address.Table)))
	}
	t.env.Locals[table.String()] = value
	x.Traversal = hcl.Traversal{hcl.TraverseRoot{Name: "local", SrcRange: at}, hcl.TraverseAttr{Name: table.String(), SrcRange: at}, steps[2]}
}

// replaceControlRows reads control_rows.
func (t *testFile) replaceControlRows() {
	b := t.run
	given, ok := b.value("control_rows")
	if ok && !given.IsObject() {
		b.Invalid("control_rows", `This must be an object, such as { "source.orders" = [{ shop = "a" }] }.`)
		return
	}
	addresses := each.Map(t.allSources, func(s *sourceBlock) string { return s.Address() })
	for i, name := range given.Keys() {
		rows, found := given.Items()[i], slices.Index(addresses, name)
		switch {
		case found < 0:
			b.Invalid("control_rows", "There is no %s.%s", name, suggest.Hint(name, addresses))
		case t.allSources[found].Control == nil || t.allSources[found].Control.Query == nil:
			b.Invalid("control_rows", "%s has no control block.", name)
		case !rows.IsList() || slices.ContainsFunc(rows.Items(), func(row expr.Value) bool { return !row.IsObject() }):
			b.Invalid("control_rows", `The rows of %s must be a list of objects, such as [{ shop = "a" }].`, name)
		default:
			control := t.allSources[found].Control
			control.Query, control.Rows = nil, each.Map(rows.Items(), fieldsOf)
		}
	}
}

func fieldsOf(row expr.Value) (fields []providers.Field) {
	for i, name := range row.Keys() {
		fields = append(fields, providers.Field{Name: name, Value: row.Items()[i].Raw()})
	}
	return fields
}

// replaceBlobs makes each source of files on a server read those of the folder that blobs names.
func (t *testFile) replaceBlobs() {
	folder := t.run.Text("blobs")
	if folder == "" {
		return
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		t.run.Invalid("blobs", "There is no folder %s.", filepath.ToSlash(folder))
	}
	for _, source := range t.allSources {
		if source.remoteGlob != nil {
			source.Blobs, source.Files = nil, &providers.Files{Pattern: func(scope providers.Scope) (string, error) {
				pattern, err := source.remoteGlob(scope)
				return filepath.Join(glob.Literal(folder), pattern), err
			}}
		}
	}
}
