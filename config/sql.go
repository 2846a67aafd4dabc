package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
)

// SQL is a query or hook.
type SQL struct {
	UsesEach bool // through ident(), a condition, or a table whose name uses each

	node    expr.Node
	tableAt func(address.Address) *tableBlock
	at      hcl.Range
	texts   []string // as far as they are known before a load
	// bindsCursor adds @cursor_value and @cursor_until to the parameters.
	bindsCursor bool
	allowExec   bool
}

// Render fills in table names and identifiers in the database's own quoting.
// The statement's Params are scope.Each, and in a source "sql" its cursor.
func (s *SQL) Render(dialect providers.Dialect, scope providers.Scope) (providers.Statement, error) {
	v, err := s.node(expr.Frame{Scope: &scope, Quote: dialect.Quote, TableName: func(table address.Address) (string, error) {
		name, err := s.tableAt(table).name(expr.Frame{Scope: &scope})
		if err != nil {
			return "", err
		}
		return dialect.QuoteTable(dialect.Resolve(name)), nil
	}})
	if err != nil {
		return providers.Statement{}, err
	}
	text, err := sqlText(v)
	if err != nil {
		return providers.Statement{}, fmt.Errorf("%s: %w", where(s.at), err)
	}
	params := scope.Each
	if s.bindsCursor {
		params = append(slices.Clip(params), providers.Field{Name: "cursor_value", Value: scope.Cursor.Value}, providers.Field{Name: "cursor_until", Value: scope.Cursor.Until})
	}
	return providers.Statement{SQL: text, Params: params, AllowExec: s.allowExec}, nil
}

// sqlText makes batches of a list's elements.
func sqlText(v expr.Value) (string, error) {
	if !v.IsList() {
		if v.IsObject() {
			return "", fmt.Errorf("SQL must be text, and this is %s", v.Describe())
		}
		return v.Text, nil
	}
	batches := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		var err error
		batches[i], err = sqlText(item)
		if err != nil {
			return "", err
		}
	}
	return strings.Join(batches, "\nGO\n"), nil
}

func (s *sourceBlock) readHooks(name string) (hooks []*SQL) {
	for _, x := range s.listed(name) {
		in := s.scopeOf(name)
		if hook := s.newSQL(x, s.compile(x, in), in); hook != nil {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func (s *sourceBlock) Statement() func(providers.Dialect, providers.Scope) (providers.Statement, error) {
	s.Query = s.readQuery(s.block)
	return s.Query.Render
}

// readQuery reads the query argument of the source or its control block.
func (s *sourceBlock) readQuery(b *block) *SQL {
	a := b.expression("query")
	if a.node == nil || !b.Has("query") {
		return nil
	}
	query := s.newSQL(b.attribute("query").Expr, a, b.scopeOf("query"))
	if query == nil && b.Sure("query") {
		b.Invalid("query", "This cannot be empty.")
	}
	return query
}

// newSQL returns nil for SQL that is empty or at fault.
func (s *sourceBlock) newSQL(x hclsyntax.Expression, a argument, in scope) *SQL {
	text, err := sqlText(a.preview)
	if a.node == nil || a.preview.WhollyKnown() && strings.TrimSpace(text) == "" && err == nil {
		return nil
	}
	s.failOn(err, x.Range(), "Invalid SQL")
	s.refuseBareEach(x)
	texts := s.sqlVariants(a.preview)
	for _, text := range texts {
		for _, match := range quotedOrRun.FindAllStringSubmatch(text, -1) {
			if bare := match[1]; bare != "" {
				s.fail(x.Range(), "Run value without quotes", "%s is text, and without quotes SQL would read it as code. Write '%[1]s'.", bare)
			}
		}
	}
	if in.allows("each") {
		s.notePlaceholders("sql", a, x.Range())
	}
	eachSecret(a.preview, s.secrets.Add)
	sql := &SQL{UsesEach: a.uses["each"], node: a.node, tableAt: s.tableAt, at: x.Range(), texts: texts}
	byName := func(a, b address.Address) int { return strings.Compare(a.String(), b.String()) }
	for _, table := range slices.SortedFunc(maps.Keys(a.tables), byName) {
		s.tableUses = append(s.tableUses, tableUse{s.tableAt(table), a.tables[table], sql, in.allows("each")})
	}
	return sql
}

// refuseBareEach lets control values into SQL only through ident(), or to
// choose between texts of the configuration's own.
func (l *loader) refuseBareEach(x hclsyntax.Expression) {
	var safe []hcl.Range
	visit(x, func(node hclsyntax.Node) {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if node.Name == "ident" {
				safe = append(safe, node.Range())
			}
		case *hclsyntax.ConditionalExpr:
			safe = append(safe, node.Condition.Range())
		case *hclsyntax.IndexExpr:
			safe = append(safe, node.Key.Range())
		}
	})
	for _, reference := range x.Variables() {
		if at := reference.SourceRange(); reference.RootName() == "each" && !slices.ContainsFunc(safe, at.Overlaps) {
			l.fail(at, "Control value in SQL", "A control value is data, and cannot be pasted into SQL. Write @%s, without quotes, to pass it as a parameter, or ${ident(%s)} to use it as a name.",
				stepName(reference, len(reference)-1), l.source(at))
		}
	}
}

// tableUse is a table.NAME.sql_name, checked once the tables are read.
type tableUse struct {
	table   *tableBlock
	at      hcl.Range
	sql     *SQL
	hasEach bool
}

// quotedOrRun matches what SQL does not read as code, or else a value of the run that begins a word.
var quotedOrRun = lazy.Regexp(`(?s)'[^']*'|"[^"]*"|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|\$\w*\$.*?\$\w*\$|\w\$\{[^}]*\}|(\$\{run\.\w+\})`)

// sqlVariants returns the text of SQL for each branch of its conditionals. Of
// what only a load knows, ${run.X} and ${table.X} stay, also behind a local; the rest is ${}.
func (l *loader) sqlVariants(sql expr.Value) (texts []string) {
	for _, variant := range sql.Variants() {
		for _, item := range variant.Items() {
			texts = append(texts, l.sqlVariants(item)...)
		}
		var text strings.Builder
		for _, piece := range variant.Pieces() {
			name, isLocal := strings.CutPrefix(strings.TrimSuffix(piece.Text, "}"), "${local.")
			switch {
			case piece.Known():
			case isLocal && strings.HasPrefix(l.env.Locals[name].Text, "${run."):
				piece.Text = l.env.Locals[name].Text
			case !strings.HasPrefix(piece.Text, "${run.") && !strings.HasPrefix(piece.Text, "${table."):
				piece.Text = "${}" // its own quotes are not SQL's
			}
			text.WriteString(piece.Text)
		}
		texts = append(texts, text.String())
	}
	return texts
}
