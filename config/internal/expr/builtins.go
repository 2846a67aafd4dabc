package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/tidwall/gjson"

	"github.com/decant/decant/config/internal/nesting"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

func verbatim(v Value) Value {
	v.Origin = min(v.Origin, Verbatim)
	return v
}

func (c call) nonsensitive() (Value, error) {
	return c.args[0].mapLeaves(func(v Value) Value {
		v.Hidden = nil
		return v
	}), nil
}

func (c call) getenv() (Value, error) {
	if c.env.Getenv == nil {
		return Value{}, &Error{
			Summary: "env() in a fetched module", Range: c.Range(), isForbidden: true,
			Detail: "A fetched module cannot read the environment. Give it a variable, and call env() in the module block.",
		}
	}
	v, err := c.onText(func(name Value) (Value, error) {
		switch value, ok := c.env.Getenv(name.Text); {
		case ok:
			return String(value), nil
		case len(c.args) > 1:
			return c.args[1], nil
		case c.env.StandIn != nil:
			return String(c.env.StandIn(name.Text)), nil
		case c.env.Lenient:
			return Value{}, nil
		}
		notSet := Errorf(c.Range(), "Environment variable not set", "Set %s, or give env() a default as its second argument.", c.args[0].Shown())
		if c.env.Postpone == nil || c.frame.isAttempt {
			return Value{}, notSet
		}
		return c.env.Postpone(notSet)
	})
	if !c.args[0].Known() { // a column in the name only chooses the value
		v.reads = derived(c.args[1:]...).reads
	}
	return v.Secret(), err
}

func (c call) tostring() (Value, error) {
	if v := c.args[0]; v.IsNull() || v.Kind == schema.Text || !v.Known() {
		return v, nil
	}
	return c.onText(func(v Value) (Value, error) { return v, nil })
}

func (c call) urlencode() (Value, error) {
	return c.onText(func(v Value) (Value, error) {
		v.Text = url.QueryEscape(v.Text)
		if v.Text != "." && v.Text != ".." {
			v = verbatim(v)
		}
		return v, nil
	})
}

func (c call) ident() (Value, error) {
	return c.onText(func(v Value) (Value, error) {
		if v.Text == "" || strings.ContainsRune(v.Text, 0) {
			return c.fail("An identifier cannot be empty or hold a NUL character.")
		}
		if c.frame.Quote == nil {
			return derived(v), nil
		}
		v.Text = c.frame.Quote(v.Text)
		return verbatim(v), nil
	})
}

func (c call) jsonencode() (Value, error) {
	piece := derived(c.args[0])
	if !c.args[0].WhollyKnown() {
		piece.Encodes = new(c.args[0])
		return piece, nil
	}
	piece.Kind, piece.Text, piece.IsJSON = schema.Text, string(c.args[0].AppendJSON(nil)), true
	return piece, nil
}

func (c call) jsondecode() (Value, error) {
	return c.onText(func(given Value) (Value, error) {
		if err := nesting.CheckJSON(given.Text); err != nil {
			return c.fail("Cannot decode this: %v.", err)
		}
		if !json.Valid([]byte(given.Text)) {
			return c.fail("The text is not valid JSON.")
		}
		v := fromJSON(gjson.Parse(given.Text), given.Origin)
		if len(given.Hidden) > 0 {
			v = v.Secret()
		}
		return v, nil
	})
}

func (c call) yamldecode() (Value, error) {
	if err := nesting.CheckYAML(c.args[0].Text); err != nil {
		return c.fail("Cannot decode this: %v.", err)
	}
	return c.library()
}

func (c call) join() (Value, error) {
	var items []Value
	for _, arg := range c.args[1:] {
		if !arg.IsList() {
			return joinList(arg, c.args[0], c.Range())
		}
		items = append(items, arg.Items()...)
	}
	return joinList(list(items), c.args[0], c.Range())
}

func isLineBreak(r rune) bool { return r == '\r' || r == '\n' }

// trim keeps a text's pieces apart, as it is often wrapped around a heredoc.
func (c call) trim(left, right func(rune) bool) (Value, error) {
	if !c.args[0].Known() {
		return c.args[0], nil
	}
	return c.onText(func(Value) (Value, error) {
		pieces := slices.Clone(c.args[0].Pieces())
		for i := range pieces {
			pieces[i].Text = strings.TrimLeftFunc(pieces[i].Text, left)
			if pieces[i].Text != "" {
				break
			}
		}
		for i := range slices.Backward(pieces) {
			pieces[i].Text = strings.TrimRightFunc(pieces[i].Text, right)
			if pieces[i].Text != "" {
				break
			}
		}
		return join(pieces), nil
	})
}

func (c call) coalesce() (Value, error) {
	for i, arg := range c.args {
		if !arg.Known() {
			return oneOf(slices.DeleteFunc(c.args[i:], Value.IsNull)), nil
		}
		if arg.Kind == schema.Nested || arg.Text != "" {
			return arg, nil
		}
	}
	return c.fail("Every argument of coalesce() is null or empty.")
}

func (c call) lookup() (Value, error) {
	v, err := element(c.args[0], c.args[1], c.Range())
	switch {
	case len(c.args) < 3:
		return v, err
	case err != nil && c.args[0].IsObject():
		return c.args[2], nil
	case err == nil && !v.Known():
		return oneOf([]Value{v, c.args[2]}), nil
	}
	return v, err
}

func (c call) merge() (Value, error) {
	merged := object()
	for _, arg := range c.args {
		if !arg.Known() {
			return oneOf(c.args), nil
		}
		if !arg.IsObject() && !arg.IsNull() {
			return c.fail("merge() needs objects, and is given %s.", arg.Describe())
		}
		for i, key := range arg.Keys() {
			merged.set(key, arg.Items()[i])
		}
	}
	return merged, nil
}

var formatVerb = lazy.Regexp(`%([-+# 0-9.]*)(?:\[([0-9]+)\])?(.)`)

// format fills each verb by itself, so that the text around it stays authored.
func (c call) format() (Value, error) {
	whole, err := c.library()
	spec := c.args[0]
	if err != nil || !spec.Known() || derived(spec).Origin != Authored || spec.Sensitive() {
		return whole, err
	}
	var pieces []Value
	end, next := 0, 1
	for _, at := range formatVerb.FindAllStringIndex(spec.Text, -1) {
		verb := formatVerb.FindStringSubmatch(spec.Text[at[0]:at[1]])
		pieces, end = append(pieces, String(spec.Text[end:at[0]])), at[1]
		if verb[3] == "%" {
			pieces = append(pieces, String("%"))
			continue
		}
		if position, err := strconv.Atoi(verb[2]); err == nil {
			next = position
		}
		if next < 1 || next >= len(c.args) {
			return c.fail("The format has more verbs than there are values.")
		}
		piece := c.args[next]
		next++
		if asItIs := verb[1] == "" && (verb[3] == "s" || verb[3] == "v") && piece.IsPlain(); !asItIs && piece.Known() {
			piece, err = (call{c.FunctionCallExpr, c.env, c.frame, []Value{String("%" + verb[1] + verb[3]), piece}}).library()
			if err != nil {
				return piece, err
			}
		}
		pieces = append(pieces, piece)
	}
	return join(append(pieces, String(spec.Text[end:]))), nil
}

func (c call) file() (Value, error) {
	v, err := c.onText(func(path Value) (Value, error) {
		text, err := c.env.ReadFile(path, c.Name == "templatefile")
		if err != nil {
			_, forbidden := errors.AsType[Forbidden](err)
			detail := fmt.Sprintf("Cannot read %s: %v.", c.args[0].Shown(), err)
			return Value{}, &Error{Summary: "Invalid call of " + c.Name + "()", Detail: detail, Range: c.Range(), isForbidden: forbidden}
		}
		return Value{Kind: schema.Text, Text: text, Origin: path.Origin}, nil
	})
	v.reads = nil // a column in the path only chooses the text
	return v, err
}

func (c call) timestamp() (Value, error) {
	if c.frame.ReadClock != nil {
		*c.frame.ReadClock = true
	}
	return String(c.env.Now.UTC().Format(time.RFC3339)), nil
}

const deepestTemplate = 16

func (c call) templatefile() (Value, error) {
	text, err := c.file()
	names := c.args[1]
	switch {
	case err != nil || !text.Known() || !names.Known():
		return derived(text, names), err
	case !names.IsObject():
		return c.fail("The second argument must be an object of the template's variables, and is %s.", names.Describe())
	case c.frame.depth == deepestTemplate:
		return c.fail("Templates call each other more than %d deep.", deepestTemplate)
	}
	inner := c.frame
	inner.bound, inner.depth = nil, inner.depth+1
	for i, name := range names.Keys() {
		inner = inner.with(name, names.Items()[i])
	}
	v, err := c.env.template(templateFile{c.args[0].Folder(), c.args[0].Text}, text.Text)(inner)
	if failure, ok := errors.AsType[*Error](err); ok && c.frame.depth == 0 {
		return v, &Error{Summary: failure.Summary, Detail: fmt.Sprintf("In %v.", failure), Range: c.Range(), isForbidden: failure.isForbidden}
	}
	return v, err
}

type templateFile struct {
	folder *string
	path   string
}

func (e *Env) template(file templateFile, text string) Node {
	if node, ok := e.templates.Load(file); ok {
		return node.(Node)
	}
	if err := nesting.CheckHCL(text, nesting.Template); err != nil {
		return constant(Value{}, Errorf(hcl.Range{Filename: file.path, Start: hcl.InitialPos}, "Nested too deeply", "%v", err))
	}
	x, diags := hclsyntax.ParseTemplate([]byte(text), file.path, hcl.InitialPos)
	if diags.HasErrors() {
		return constant(Value{}, fromDiagnostic(diags[0], x.Range(), false))
	}
	node := (&compiler{Env: e, inTemplate: true}).compile(x)
	e.templates.Store(file, node)
	return node
}
