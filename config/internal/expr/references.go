package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers"
)

// fixed reads the objects whose attributes are the same in every configuration.
var fixed = map[string]map[string]func(*providers.Scope) Value{
	"run": {
		"id":         func(s *providers.Scope) Value { return String(s.Run.ID) },
		"started_at": func(s *providers.Scope) Value { return String(s.Run.StartedAt.UTC().Format(time.RFC3339)) },
	},
	"cursor": {
		"value": func(s *providers.Scope) Value { return fromRaw(s.Cursor.Value, Data) },
		"until": func(s *providers.Scope) Value { return fromRaw(s.Cursor.Until, Data) },
	},
	"page": {"token": pagePosition, "offset": pagePosition, "number": pagePosition},
	"response": {
		"url":    func(s *providers.Scope) Value { return String(s.Response.URL) },
		"name":   func(s *providers.Scope) Value { return String(s.Response.Name) },
		"number": func(s *providers.Scope) Value { return number(s.Response.Number) },
		"status": func(s *providers.Scope) Value { return number(s.Response.Status) },
		"fetched_at": func(s *providers.Scope) Value {
			return String(s.Response.FetchedAt.UTC().Format("2006-01-02T15:04:05.999Z"))
		},
		"headers": func(s *providers.Scope) Value {
			headers := object()
			for _, name := range slices.Sorted(maps.Keys(s.Response.Headers)) {
				headers.set(name, String(s.Response.Headers[name]))
			}
			return headers
		},
	},
	"row": {
		"index":     func(s *providers.Scope) Value { return number(s.Row.Index) },
		"key":       func(s *providers.Scope) Value { return fromRaw(s.Row.Key, Authored) },
		"outer_key": func(s *providers.Scope) Value { return fromRaw(s.Row.OuterKey, Authored) },
	},
}

// pagePosition serves all of page's attributes, since a request may read only its paginator's.
func pagePosition(s *providers.Scope) Value { return fromRaw(s.Page, Data) }

// Attributes lists what run, cursor, page, request, response or row has.
func Attributes(root string) []string {
	if root == "request" {
		return slices.Sorted(maps.Keys(attempt))
	}
	return slices.Sorted(maps.Keys(fixed[root]))
}

func (c *compiler) reference(x *hclsyntax.ScopeTraversalExpr) Node {
	root, steps := x.Traversal.RootName(), x.Traversal[1:]
	if c.inTemplate || slices.Contains(c.names, root) {
		return c.traverse(c.boundName(root, x.Range()), steps)
	}
	if root == "module" {
		v, rest := c.Output(x.Traversal)
		return c.traverse(constant(v, nil), rest)
	}
	if root == "each" && c.each.Instance != nil {
		return c.traverse(constant(*c.each.Instance, nil), steps)
	}
	if root == "each" && c.each.IsValue && len(steps) > 0 && StepName(steps[0]) == "value" {
		steps = steps[1:]
	}
	name := ""
	if len(steps) > 0 {
		name, steps = StepName(steps[0]), steps[1:]
	}
	switch root {
	case "var":
		return c.traverse(constant(c.Vars[name], nil), steps)
	case "local":
		if node := c.RunLocals[name]; node != nil {
			c.frameReads++
			return c.traverse(node, steps)
		}
		return c.traverse(constant(c.Locals[name], nil), steps)
	case "path":
		here := String(".")
		if name != "module" {
			here.folder = c.RootFolder
		}
		return constant(here, nil)
	}
	if kind := address.Kind(root); slices.Contains(BlockKinds, kind) {
		return c.traverse(constant(Reference(c.Module.Address(kind, name)), nil), steps)
	}

	c.frameReads++
	unknown := Value{Text: "${" + c.Source(x.Range()) + "}"}
	if root == "each" || root == "job" || root == "cursor" || root == "page" {
		unknown.Origin = Data
	}
	if root == "each" {
		unknown.Hidden = c.each.Hidden[strings.ToLower(name)]
		unknown.reads = []string{strings.ToLower(name)}
	}
	if root == "request" {
		return c.traverse(ofAttempt(name, unknown), steps)
	}
	var read Node
	switch {
	case root == "each" || root == "job":
		read = c.traverse(field(root, name, x.Range()), steps)
	case name == "headers" && len(steps) == 1:
		read = header(strings.ToLower(StepName(steps[0])))
	default:
		get := fixed[root][name]
		read = c.traverse(func(f Frame) (Value, error) { return get(f.Scope), nil }, steps)
	}
	return func(f Frame) (Value, error) {
		switch {
		case f.Scope != nil:
			return read(f)
		case f.NoCursor && root == "cursor" && name == "value", f.NoToken && root == "page":
			return Null, nil
		}
		return unknown, nil
	}
}

// field reads a column of the control row or a value of the job, or without
// a name all of them.
func field(root, name string, at hcl.Range) Node {
	return func(f Frame) (Value, error) {
		fields, holder := f.Scope.Each, "control row"
		if root == "job" {
			fields, holder = f.Scope.Job, "job"
		}
		i := slices.IndexFunc(fields, func(field providers.Field) bool { return field.Name == name })
		if i < 0 {
			i = slices.IndexFunc(fields, func(field providers.Field) bool { return strings.EqualFold(field.Name, name) })
		}
		if i >= 0 && name != "" {
			return fromRaw(fields[i].Value, Data), nil
		}
		all := object()
		for _, field := range fields {
			all.set(field.Name, fromRaw(field.Value, Data))
		}
		if name == "" {
			return all, nil
		}
		hint := ""
		if nearest := suggest.Nearest(name, all.Keys()); nearest != "" {
			hint = " Did you mean " + root + "." + nearest + "?"
		}
		return Value{}, Errorf(at, "Unknown field", "%s.%s is not in the %s, which has %s.%s", root, name, holder, cmp.Or(suggest.List(all.Keys(), "and"), "no columns"), hint)
	}
}

func header(name string) Node {
	return func(f Frame) (Value, error) {
		if value, ok := f.Scope.Response.Headers[name]; ok {
			return String(value), nil
		}
		return Null, nil
	}
}

func (c *compiler) boundName(name string, at hcl.Range) Node {
	c.frameReads++
	return func(f Frame) (Value, error) {
		var names []string
		for b := f.bound; b != nil; b = b.outer {
			if b.name == name {
				return b.value, nil
			}
			names = append(names, b.name)
		}
		return Value{}, Errorf(at, "Unknown name", "The template was not given %q.%s", name, suggest.Hint(name, names))
	}
}
