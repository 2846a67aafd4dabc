// Package expr evaluates HCL expressions. Unlike HCL's own evaluator it keeps
// the spelling of numbers and text and the order of keys, and it remembers
// which parts of a text are data and which are secret.
package expr

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/zclconf/go-cty/cty"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

// Origin says who wrote a value. A later one is trusted less.
type Origin uint8

// The origins.
const (
	Authored Origin = iota // the configuration
	Verbatim               // data that raw, urlencode or ident has dealt with
	Data                   // a control row, cursor or job
	Blended                // a function put data into authored text, nobody knows where
	Recorded               // a field of the record
)

// Value is the result of an expression. The zero Value is unknown: it waits
// for a load, or for a variable that validate was not given.
type Value struct {
	Kind   schema.RawKind // Missing while unknown
	Origin Origin
	IsJSON bool     // text that jsonencode made
	Text   string   // while unknown, the expression as written
	Hidden []string // the secrets that it was made from
	reads  []string // while unknown, the control columns that it will be made from
	lacks  []Lack   // while unknown, see Lacks
	// Encodes is, while unknown, what jsonencode will make it from.
	Encodes *Value

	folder *string // of another module that wrote it
	parts  *parts
	exact  fraction // of a computed number, whose Text may be cut short
}

// parts is what a Value that is more than one plain value consists of.
type parts struct {
	pieces   []Value // of a template
	variants []Value // of a choice that cannot be made yet

	items    []Value // of a list or object
	isObject bool
	keys     []string
	index    map[string]int // nil while the keys are few

	anyKey       func(key string) Value // of a map that stands in for a secret one
	hasSecretKey bool
	refersTo     *address.Address // of a reference to a block
	instance     *address.Module  // of the outputs of a module

	once  sync.Once
	typed cty.Value
}

// Null is the null value.
var Null = Value{Kind: schema.Null}

// String returns authored text.
func String(text string) Value { return Value{Kind: schema.Text, Text: text} }

func boolean(b bool) Value { return Value{Kind: schema.Bool, Text: strconv.FormatBool(b)} }

func list(items []Value) Value {
	return Value{Kind: schema.Nested, parts: &parts{items: items}}
}

func object() Value {
	return Value{Kind: schema.Nested, parts: &parts{isObject: true}}
}

// fewKeys are found faster one by one than through a map.
const fewKeys = 8

func (p *parts) find(key string) (place int, found bool) {
	if p.index != nil {
		place, found = p.index[key]
		return place, found
	}
	place = slices.Index(p.keys, key)
	return place, place >= 0
}

// set is only for an object that is still being built.
func (v Value) set(key string, item Value) {
	p := v.parts
	if i, ok := p.find(key); ok {
		p.items[i] = item
		return
	}
	p.keys, p.items = append(p.keys, key), append(p.items, item)
	switch {
	case p.index != nil:
		p.index[key] = len(p.keys) - 1
	case len(p.keys) > fewKeys:
		p.index = placesOf(p.keys)
	}
}

func placesOf(keys []string) map[string]int {
	places := make(map[string]int, len(keys))
	for place, key := range keys {
		places[key] = place
	}
	return places
}

// Known reports whether v itself is known. Its items may not be.
func (v Value) Known() bool { return v.Kind != schema.Missing }

// WhollyKnown reports whether v and everything in it is known.
func (v Value) WhollyKnown() bool {
	return v.Known() && !slices.ContainsFunc(v.Items(), func(item Value) bool { return !item.WhollyKnown() })
}

// IsNull reports whether v is known to be null.
func (v Value) IsNull() bool { return v.Kind == schema.Null }

// IsObject reports whether v is an object or map.
func (v Value) IsObject() bool { return v.Kind == schema.Nested && v.parts.isObject }

// IsList reports whether v is a list, tuple or set.
func (v Value) IsList() bool { return v.Kind == schema.Nested && !v.parts.isObject }

// IsSet reports whether v is a set.
func (v Value) IsSet() bool { return v.IsList() && v.Cty().Type().IsSetType() }

// IsPlain reports whether v is text, a number or a bool.
func (v Value) IsPlain() bool { return v.Kind > schema.Null && v.Kind < schema.Nested }

// Items returns the elements of a list, or an object's values as written.
func (v Value) Items() []Value {
	if v.parts == nil {
		return nil
	}
	return v.parts.items
}

// Keys returns an object's keys, in the order of Items.
func (v Value) Keys() []string {
	if v.parts == nil {
		return nil
	}
	return v.parts.keys
}

// Get returns an object's value for key.
func (v Value) Get(key string) (Value, bool) {
	if v.IsObject() {
		if i, ok := v.parts.find(key); ok {
			return v.parts.items[i], true
		}
		if v.parts.anyKey != nil {
			return v.parts.anyKey(key), true
		}
	}
	return Value{}, false
}

// Pieces returns the values that a text was joined from.
func (v Value) Pieces() []Value {
	if v.parts != nil && v.parts.pieces != nil {
		return v.parts.pieces
	}
	return []Value{v}
}

// mostVariants bounds the checking of a text with many conditionals.
const mostVariants = 32

// Variants returns what v can turn out to be, by the choices left open in it.
func (v Value) Variants() []Value {
	if v.Known() || v.parts == nil {
		return []Value{v}
	}
	var all []Value
	for _, variant := range v.parts.variants {
		all = append(all, variant.Variants()...)
	}
	if v.parts.pieces != nil {
		all = []Value{String("")}
	}
	for _, piece := range v.parts.pieces {
		var longer []Value
		for _, start := range all {
			for _, end := range piece.Variants() {
				longer = append(longer, join([]Value{start, end}))
			}
		}
		all = longer[:min(len(longer), mostVariants)]
	}
	return all
}

// Leaves calls visit for each undivided value in v.
func (v Value) Leaves(visit func(Value)) {
	if v.parts == nil {
		visit(v)
		return
	}
	for _, group := range [][]Value{v.parts.pieces, v.parts.variants, v.parts.items} {
		for _, part := range group {
			part.Leaves(visit)
		}
	}
}

// Sensitive reports whether any of v was made from a secret.
func (v Value) Sensitive() bool { return len(derived(v).Hidden) > 0 }

// Columns lists, in lower case, the control columns whose values will go into
// v. One that only chooses among other values is not listed.
func (v Value) Columns() []string { return derived(v).reads }

// derived returns an unknown value with the origin and secrets of inputs, and the folder of the first.
func derived(inputs ...Value) Value {
	var v Value
	begun := false
	for _, input := range inputs {
		input.Leaves(func(leaf Value) {
			if !begun {
				v.folder, begun = leaf.folder, leaf.Text != ""
			}
			v.Origin = max(v.Origin, leaf.Origin)
			v.Hidden = append(v.Hidden, leaf.Hidden...)
			v.reads = append(v.reads, leaf.reads...)
			v.lacks = append(v.lacks, leaf.lacks...)
		})
	}
	slices.Sort(v.Hidden)
	v.Hidden = slices.Compact(v.Hidden)
	slices.Sort(v.reads)
	v.reads = slices.Compact(v.reads)
	slices.Sort(v.lacks)
	v.lacks = slices.Compact(v.lacks)
	return v
}

// mapLeaves returns a copy of v with each undivided value changed.
func (v Value) mapLeaves(change func(Value) Value) Value {
	if v.parts == nil {
		return change(v)
	}
	if v.parts.refersTo != nil {
		return v
	}
	all := func(values []Value) []Value {
		return each.Map(values, func(value Value) Value { return value.mapLeaves(change) })
	}
	p := &parts{pieces: all(v.parts.pieces), variants: all(v.parts.variants), items: all(v.parts.items), keys: v.parts.keys, index: v.parts.index}
	p.isObject = v.parts.isObject
	p.hasSecretKey, p.instance = v.parts.hasSecretKey, v.parts.instance
	if v.IsSet() {
		p.once.Do(func() { p.typed = v.Cty() })
	}
	v.parts = p
	return v
}

// Secret returns v with each value in it marked as a secret.
func (v Value) Secret() Value {
	return v.mapLeaves(func(leaf Value) Value {
		leaf.Hidden = []string{""}
		if leaf.IsPlain() {
			leaf.Hidden[0] = leaf.Text
		}
		return leaf
	})
}

// join makes one text of plain or unknown values. It may keep the slice.
func join(values []Value) Value {
	if len(values) == 0 {
		return String("")
	}
	v := Value{Kind: schema.Text, parts: &parts{pieces: values}}
	var text strings.Builder
	areJoined := false
	for _, value := range values {
		if !value.Known() {
			v.Kind = schema.Missing
		}
		text.WriteString(value.Text)
		areJoined = areJoined || value.parts != nil
	}
	if areJoined {
		v.parts.pieces = slices.Concat(each.Map(values, Value.Pieces)...)
	}
	v.Text = text.String()
	return v
}

// Raw returns v as a column or parameter takes it.
func (v Value) Raw() schema.Raw {
	if v.Kind == schema.Nested && v.Text == "" {
		return schema.Raw{Kind: schema.Nested, Text: string(v.AppendJSON(nil))}
	}
	return schema.Raw{Kind: v.Kind, Text: v.Text}
}

func fromRaw(raw schema.Raw, origin Origin) Value {
	if raw.Kind == schema.Nested {
		return fromJSON(gjson.Parse(raw.Text), origin)
	}
	return Value{Kind: max(raw.Kind, schema.Null), Text: raw.Text, Origin: origin}
}

// Describe says what sort of value v is, for a message.
func (v Value) Describe() string {
	if to, ok := v.RefersTo(); ok {
		return "a reference to " + to.String()
	}
	switch {
	case v.IsObject():
		return "an object"
	case v.IsList():
		return "a list"
	}
	return [...]string{schema.Missing: "unknown", schema.Null: "null", schema.Text: "text", schema.Number: "a number", schema.Bool: "true or false"}[v.Kind]
}
