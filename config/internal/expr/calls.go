package expr

import (
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/schema"
)

// call is one call of a function, with its arguments evaluated.
type call struct {
	*hclsyntax.FunctionCallExpr
	env   *Env
	frame Frame
	args  []Value
}

// builtin is a function that reads its surroundings, or that passes values on
// with their origins. All others are cty's.
type builtin struct {
	least, most int // arguments
	run         func(call) (Value, error)
}

const many = 1 << 16

func builtins() map[string]builtin {
	return map[string]builtin{
		"can":          {1, 1, nil},
		"try":          {1, many, nil},
		"chomp":        {1, 1, func(c call) (Value, error) { return c.trim(func(rune) bool { return false }, isLineBreak) }},
		"trimspace":    {1, 1, func(c call) (Value, error) { return c.trim(unicode.IsSpace, unicode.IsSpace) }},
		"jsondecode":   {1, 1, call.jsondecode},
		"coalesce":     {1, many, call.coalesce},
		"env":          {1, 2, call.getenv},
		"field":        {0, many, call.strayField},
		"abs":          {0, many, call.abs},
		"max":          {0, many, extreme(1)},
		"min":          {0, many, extreme(-1)},
		"pow":          {2, 2, call.pow},
		"sum":          {1, 1, call.sum},
		"file":         {1, 1, call.file},
		"format":       {1, many, call.format},
		"ident":        {1, 1, call.ident},
		"join":         {2, many, call.join},
		"jsonencode":   {1, 1, call.jsonencode},
		"lookup":       {2, 3, call.lookup},
		"lower":        {1, 1, changeCase(strings.ToLower)},
		"merge":        {0, many, call.merge},
		"nonsensitive": {1, 1, call.nonsensitive},
		"raw":          {1, 1, func(c call) (Value, error) { return c.args[0].mapLeaves(verbatim), nil }},
		"replace":      {3, 3, call.replace},
		"sensitive":    {1, 1, func(c call) (Value, error) { return c.args[0].Secret(), nil }},
		"templatefile": {2, 2, call.templatefile},
		"timestamp":    {0, 0, call.timestamp},
		"tostring":     {1, 1, call.tostring},
		"upper":        {1, 1, changeCase(strings.ToUpper)},
		"urlencode":    {1, 1, call.urlencode},
		"yamldecode":   {1, 1, call.yamldecode},

		"base64sha256":       {1, 1, call.base64sha256},
		"hmac_sha256":        {2, 3, hmacSHA256(hex.EncodeToString)},
		"hmac_sha256_hex":    {2, 3, hmacSHA256(hex.EncodeToString)},
		"hmac_sha256_base64": {2, 3, hmacSHA256(base64.StdEncoding.EncodeToString)},
	}
}

// CheckCall refuses a call of a function that does not exist.
func CheckCall(x *hclsyntax.FunctionCallExpr) error {
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtins())), maps.Keys(library.Functions))
	if slices.Contains(names, x.Name) {
		return nil
	}
	slices.Sort(names)
	return Errorf(x.NameRange, "Unknown function", "There is no function named %q.%s", x.Name, suggest.Hint(x.Name, names))
}

func (c *compiler) call(x *hclsyntax.FunctionCallExpr) Node {
	if err := CheckCall(x); err != nil {
		return constant(Value{}, err)
	}
	switch {
	case x.Name == "try" && len(x.Args) > 0:
		return try(each.Map(x.Args, c.compile))
	case x.Name == "can" && len(x.Args) == 1:
		return can(c.compile(x.Args[0]))
	case x.Name == "ident" || x.Name == "templatefile" || (x.Name == "timestamp" || x.Name == "env") && c.inTemplate:
		c.frameReads++
	}
	return c.over(c.invoke(x), x.Args...)
}

// invoke returns what calls x's function with its evaluated arguments.
func (c *compiler) invoke(x *hclsyntax.FunctionCallExpr) func(Frame, []Value) (Value, error) {
	function, ok := builtins()[x.Name]
	if !ok {
		function = builtin{0, many, call.library}
	}
	env, over, isAttempt := c.Env, c.record, c.isAttempt(x.Range())
	return func(f Frame, args []Value) (Value, error) {
		f.isAttempt = f.isAttempt || isAttempt
		if last := len(args) - 1; x.ExpandFinal {
			if !args[last].Known() {
				return derived(args...), nil
			}
			if over != nil && args[last].IsNull() {
				return Null, nil
			}
			if !args[last].IsList() {
				return Value{}, Errorf(x.Args[last].Range(), "Invalid function argument", "Only a list can be expanded with three dots.")
			}
			args = append(args[:last], args[last].Items()...)
		}
		if len(args) < function.least || len(args) > function.most || function.run == nil {
			return Value{}, Errorf(x.Range(), "Wrong number of arguments", "%s() takes %s, and is given %d.", x.Name, function.arity(), len(args))
		}
		this := call{x, env, f, args}
		if over != nil {
			if hasValue, err := over.prepare(this); !hasValue {
				return Null, err
			}
		}
		return function.run(this)
	}
}

func (c call) strayField() (Value, error) {
	return c.fail("A template file cannot read the record. Pass it field(...) as one of its variables.")
}

func (b builtin) arity() string {
	switch b.most {
	case b.least:
		return strconv.Itoa(b.least)
	case many:
		return strconv.Itoa(b.least) + " or more"
	}
	return strconv.Itoa(b.least) + " or " + strconv.Itoa(b.most)
}

func try(attempts []Node) Node {
	return func(f Frame) (v Value, err error) {
		for i, attempt := range attempts {
			v, err = attempt(f)
			if err == nil && v.WhollyKnown() || isForbidden(err) {
				return v, err
			} else if err == nil {
				return either(f, attempts[i:], false)
			}
		}
		return v, err
	}
}

func can(attempt Node) Node {
	return func(f Frame) (Value, error) {
		v, err := attempt(f)
		if err == nil && !v.WhollyKnown() {
			return Value{Origin: derived(v).Origin}, nil
		}
		if isForbidden(err) {
			return v, err
		}
		return boolean(err == nil), nil
	}
}

// library calls one of cty's functions. All of its result counts as data if
// any argument does.
func (c call) library() (Value, error) {
	if c.takesHuge() {
		return Value{}, invalidNumber(c.Range(), errTooLarge)
	}
	x := *c.FunctionCallExpr
	x.Args, x.ExpandFinal = nil, false
	for i, arg := range c.args {
		x.Args = append(x.Args, standIn(arg, c.Args[min(i, len(c.Args)-1)]))
	}
	v, err := delegate(&x, c.args...)
	authored := func(piece Value) bool { return piece.Origin == Authored && piece.Kind == schema.Text }
	if v.Origin == Data && slices.ContainsFunc(c.args[0].Pieces(), authored) {
		v.Origin = Blended
	}
	return v, err
}

func (c call) fail(detail string, args ...any) (Value, error) {
	return Value{}, Errorf(c.Range(), "Invalid call of "+c.Name+"()", detail, args...)
}

// onText runs a function whose first argument is text, which it gets in one piece.
func (c call) onText(run func(Value) (Value, error)) (Value, error) {
	like := derived(c.args[0])
	if !c.args[0].Known() {
		return like, nil
	}
	if !c.args[0].IsPlain() {
		return c.fail("%s() needs text, and is given %s.", c.Name, c.args[0].Describe())
	}
	like.Kind, like.Text = schema.Text, c.args[0].Text
	return run(like)
}
