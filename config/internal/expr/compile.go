package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/internal/record"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Env is what expressions can read before a load.
type Env struct {
	Module       address.Module // whose blocks they refer to
	Vars, Locals map[string]Value
	// Output evaluates the beginning of a reference such as module.NAME.OUTPUT, and returns the steps that are left.
	Output func(hcl.Traversal) (Value, hcl.Traversal)
	// RunLocals evaluates those of Locals that read the run.
	RunLocals map[string]Node
	// Getenv looks up an environment variable. It is nil where env() is forbidden.
	Getenv func(name string) (string, bool)
	// StandIn, in a test, makes the value of one that is not set and has no default.
	StandIn func(name string) string
	// ReadFile returns a file's text, on any goroutine.
	ReadFile func(path Value, isTemplate bool) (string, error)
	// RootFolder is what path.root and path.cwd stand for.
	RootFolder *string
	// Source returns the configuration's text at a place.
	Source func(hcl.Range) string
	// Postpone, unless nil, may turn the error for an environment variable that is not set into an unknown value.
	Postpone func(notSet error) (Value, error)
	// Lenient makes an environment variable that is not set unknown.
	Lenient bool
	Now     time.Time

	templates sync.Map // Node by templateFile
}

// Each is what a for_each says of its rows before a load.
type Each struct {
	// Instance, in the arguments of a module block, is each itself.
	Instance *Value
	IsValue  bool // each.value stands for the whole row
	// Hidden holds the secrets of each field, by its name in lower case, and under "" those of all.
	Hidden map[string][]string
}

// Frame is what an expression can read during a load. In the zero Frame all
// of that is unknown.
type Frame struct {
	Scope *providers.Scope
	Row   *record.Row // what field() reads
	// Attempt is what request reads.
	Attempt *own.Attempt
	// NoCursor, without a Scope, makes cursor.value null as on a first run.
	NoCursor bool
	// NoToken likewise makes page.token null, as for a first page.
	NoToken bool
	// Quote and TableName serve ident() and table.NAME.sql_name.
	Quote     func(identifier string) string
	TableName func(table address.Address) (string, error)
	// UsesTable, unless nil, is told of each sql_name that is read.
	UsesTable func(table address.Address, at hcl.Range)
	// ReadClock, unless nil, is set by a timestamp() in a template file.
	ReadClock *bool

	isAttempt bool // see noteAttempts
	bound     *binding
	depth     int // of templatefile calls
}

// binding is a name that a for expression or templatefile introduces.
type binding struct {
	name  string
	value Value
	outer *binding
}

func (f Frame) with(name string, value Value) Frame {
	f.bound = &binding{name, value, f.bound}
	return f
}

// Node is a compiled expression, safe for concurrent use. Its errors are *Error.
type Node func(Frame) (Value, error)

// Error is an expression that could not be evaluated.
type Error struct {
	Summary, Detail string
	Range           hcl.Range
	// isForbidden keeps try and can from hiding it, which would make a module mean something else once it is fetched.
	isForbidden bool
}

// Forbidden is how Env.ReadFile refuses a file that a module must not ask for.
type Forbidden string

func (f Forbidden) Error() string { return string(f) }

func isForbidden(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.isForbidden
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s line %d: %s", e.Range.Filename, e.Range.Start.Line, strings.TrimSuffix(e.Detail, "."))
}

// Errorf returns an *Error.
func Errorf(at hcl.Range, summary, detail string, args ...any) error {
	return &Error{Summary: summary, Detail: fmt.Sprintf(detail, args...), Range: at}
}

// Compile prepares x, whose references and functions have been checked.
func (e *Env) Compile(x hclsyntax.Expression, each Each) Node {
	return (&compiler{Env: e, each: each}).compile(x)
}

type compiler struct {
	*Env
	each       Each
	record     *Record  // nil unless the expression is over one
	inTemplate bool     // a template file sees only the names it is given
	names      []string // bound by the enclosing for expressions
	attempts   []hcl.Range
	frameReads int // how many nodes so far read the Frame
}

// compile evaluates only once whatever does not read the Frame.
func (c *compiler) compile(x hclsyntax.Expression) Node {
	c.noteAttempts(x)
	before := c.frameReads
	node := c.node(x)
	if c.frameReads > before {
		return node
	}
	if c.record != nil { // it would be needed by the first row anyway
		return constant(node(Frame{}))
	}
	once := sync.OnceValues(func() (Value, error) { return node(Frame{}) })
	return func(Frame) (Value, error) { return once() }
}

// over evaluates operands in order, and hands their values to combine.
func (c *compiler) over(combine func(Frame, []Value) (Value, error), operands ...hclsyntax.Expression) Node {
	nodes := each.Map(operands, c.compile)
	return func(f Frame) (Value, error) {
		values := make([]Value, len(nodes))
		for i, node := range nodes {
			var err error
			values[i], err = node(f)
			if err != nil {
				return Value{}, err
			}
		}
		return combine(f, values)
	}
}

func constant(v Value, err error) Node { return func(Frame) (Value, error) { return v, err } }

func (c *compiler) node(x hclsyntax.Expression) Node {
	if c.record != nil {
		if node := c.overRecord(x); node != nil {
			return node
		}
	}
	switch x := x.(type) {
	case *hclsyntax.LiteralValueExpr:
		return c.literal(x)
	case *hclsyntax.ParenthesesExpr:
		return c.compile(x.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return c.compile(x.Wrapped)
	case *hclsyntax.TemplateExpr:
		return c.template(x)
	case *hclsyntax.TemplateJoinExpr:
		return c.over(func(_ Frame, v []Value) (Value, error) { return joinList(v[0], String(""), x.Range()) }, x.Tuple)
	case *hclsyntax.ScopeTraversalExpr:
		return c.reference(x)
	case *hclsyntax.RelativeTraversalExpr:
		return c.traverse(c.compile(x.Source), x.Traversal)
	case *hclsyntax.IndexExpr:
		return c.over(func(_ Frame, v []Value) (Value, error) { return c.element(v[0], v[1], x.Range()) }, x.Collection, x.Key)
	case *hclsyntax.TupleConsExpr:
		return c.over(func(_ Frame, items []Value) (Value, error) { return list(items), nil }, x.Exprs...)
	case *hclsyntax.ObjectConsExpr:
		return c.object(x)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(x.Wrapped); name != "" && !x.ForceNonLiteral {
			return constant(String(name), nil)
		}
		return c.compile(x.Wrapped)
	case *hclsyntax.ConditionalExpr:
		return c.conditional(x)
	case *hclsyntax.BinaryOpExpr:
		return c.binary(x)
	case *hclsyntax.UnaryOpExpr:
		return c.unary(x)
	case *hclsyntax.ForExpr:
		return c.forLoop(x)
	case *hclsyntax.SplatExpr:
		return c.splat(x)
	case *hclsyntax.AnonSymbolExpr:
		return c.boundName(splatItem, x.Range())
	case *hclsyntax.FunctionCallExpr:
		return c.call(x)
	}
	return constant(Value{}, Errorf(x.Range(), "Invalid expression", "This kind of expression is not supported."))
}

func (c *compiler) literal(x *hclsyntax.LiteralValueExpr) Node {
	v, err := fromCty(x.Val, Value{})
	if err != nil {
		return constant(v, Errorf(x.Range(), "Invalid number", "The number is too large or too small."))
	}
	if v.Kind == schema.Number && plainNumber.MatchString(c.Source(x.Range())) {
		v.Text = c.Source(x.Range())
	}
	if v.Kind == schema.Number {
		v.exact, _ = parseFraction(v.Text) // one with too many digits fails where it is computed with
	}
	return constant(v, nil)
}

func (c *compiler) template(x *hclsyntax.TemplateExpr) Node {
	return c.over(func(_ Frame, values []Value) (Value, error) {
		for i, v := range values {
			at := x.Parts[i].Range()
			switch {
			case v.IsNull() && c.Source(at) == "cursor.value":
				return v, Errorf(at, "Null in text", "cursor.value is null on a first run, and null cannot be part of a text. Give the cursor an initial value, or make it a whole query value, which is left out when null.")
			case v.IsNull() && c.Source(at) == "page.token":
				return v, Errorf(at, "Null in text", "page.token is null for the first page, and null cannot be part of a text. Give the pagination block an initial value, or choose with page.token == null.")
			case v.IsNull() || v.Kind == schema.Nested:
				return v, Errorf(at, "Invalid value in text", "%s is %s, which cannot be part of a text. Use coalesce() for a value that may be null, and join() or jsonencode() for a list or object.", c.name(x.Parts[i]), v.Describe())
			case !v.Known() && (v.parts == nil || v.parts.pieces == nil):
				values[i].Text = "${" + c.Source(at) + "}"
			}
		}
		return join(values), nil
	}, x.Parts...)
}

// name is how a message refers to x. Anything but a reference may hold a secret.
func (c *compiler) name(x hclsyntax.Expression) string {
	if _, ok := x.(*hclsyntax.ScopeTraversalExpr); ok && !c.inTemplate {
		return c.Source(x.Range())
	}
	return "This value"
}

func joinList(items, separator Value, at hcl.Range) (Value, error) {
	if !items.Known() {
		return derived(items, separator), nil
	}
	if !items.IsList() || slices.ContainsFunc(append([]Value{separator}, items.Items()...), func(v Value) bool { return v.Known() && !v.IsPlain() }) {
		return Value{}, Errorf(at, "Invalid value in text", "Only a list of texts, numbers and bools, without nulls, can be joined.")
	}
	var pieces []Value
	for i, item := range items.Items() {
		if i > 0 {
			pieces = append(pieces, separator)
		}
		pieces = append(pieces, item)
	}
	return join(pieces), nil
}
