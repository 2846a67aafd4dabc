package config

import (
	"errors"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/record"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Expression is a value that is known only at load time. The Uses fields say
// how often it must be evaluated.
type Expression struct {
	UsesEach, UsesRun, UsesResponse, UsesRow bool
	UsesFields                               bool // it calls field(), and so UsesRow too

	node expr.Node
}

func (a argument) expression() *Expression {
	return &Expression{
		UsesEach:     a.uses["each"],
		UsesRun:      a.uses["run"] || a.uses["timestamp()"],
		UsesResponse: a.uses["response"],
		UsesRow:      a.uses["row"] || a.uses["field()"],
		UsesFields:   a.uses["field()"],
		node:         a.node,
	}
}

// Eval is safe for concurrent use. A plain reference such as row.index costs
// no allocation beyond its text.
func (e *Expression) Eval(scope *providers.Scope) (schema.Raw, error) {
	if scope == nil {
		scope = new(providers.Scope)
	}
	v, err := e.node(expr.Frame{Scope: scope})
	return v.Raw(), err
}

// EvalRow is Eval for an expression that may read the fields of row. Its error
// is about the row, and so does not name a place in the configuration.
func (e *Expression) EvalRow(scope *providers.Scope, row *record.Row) (schema.Raw, error) {
	v, err := e.node(expr.Frame{Scope: scope, Row: row})
	switch {
	case err == nil && v.Kind == schema.Nested:
		return v.Raw(), nil
	case err == nil:
		return schema.Raw{Kind: v.Kind, Text: v.Text}, nil // Raw would copy all of v
	}
	if failure, ok := errors.AsType[*expr.Error](err); ok {
		err = errors.New(strings.TrimSuffix(failure.Detail, "."))
	}
	return schema.Raw{}, err
}

// usesOnlyRun reports whether e's values, such as the time of the run, are decant's own and not the source's.
func (e *Expression) usesOnlyRun() bool {
	return e != nil && e.UsesRun && !e.UsesEach && !e.UsesResponse && !e.UsesRow
}
