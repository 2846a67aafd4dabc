package expr

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/tidwall/gjson"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

// plainNumber matches the spellings that are kept as written.
var plainNumber = lazy.Regexp(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// largestExponent is a power of two well past what any column holds.
const largestExponent = 4096

// Cty returns v for cty's functions and operators.
func (v Value) Cty() cty.Value {
	switch v.Kind {
	case schema.Null:
		return cty.NullVal(cty.DynamicPseudoType)
	case schema.Bool:
		return cty.BoolVal(v.Text == "true")
	case schema.Number:
		if isHuge(v.Text) { // cty would write out its digits to compare or convert it
			return cty.StringVal(v.Text)
		}
		if number, err := cty.ParseNumberVal(v.Text); err == nil {
			return number
		}
		return cty.StringVal(v.Text)
	case schema.Text:
		return cty.StringVal(v.Text)
	case schema.Nested:
		v.parts.once.Do(func() { v.parts.typed = v.collectionCty() })
		return v.parts.typed
	}
	return cty.DynamicVal
}

func (v Value) collectionCty() cty.Value {
	if to, ok := v.RefersTo(); ok {
		return cty.CapsuleVal(referenceType, &to)
	}
	if v.IsObject() {
		members := make(map[string]cty.Value, len(v.Keys()))
		for i, key := range v.Keys() {
			members[key] = v.Items()[i].Cty()
		}
		return cty.ObjectVal(members)
	}
	return cty.TupleVal(each.Map(v.Items(), Value.Cty))
}

// fromCty gives every part of c the origin and secrets of like.
func fromCty(c cty.Value, like Value) (Value, error) {
	v := Value{Origin: like.Origin, Hidden: like.Hidden, reads: like.reads, folder: like.folder}
	switch t := c.Type(); {
	case !c.IsKnown():
	case c.IsNull():
		v.Kind = schema.Null
	case t == referenceType:
		return Reference(*c.EncapsulatedValue().(*address.Address)), nil
	case t == cty.String:
		v.Kind, v.Text = schema.Text, c.AsString()
	case t == cty.Bool:
		v.Kind, v.Text = schema.Bool, boolean(c.True()).Text
	case t == cty.Number:
		number := c.AsBigFloat()
		if exponent := number.MantExp(nil); number.IsInf() || max(exponent, -exponent) > largestExponent {
			return v, errors.New("the number is infinite or far too large")
		}
		v.Kind, v.Text = schema.Number, decimal(number)
	default:
		return collectionFromCty(c, like)
	}
	return v, nil
}

// decimal spares a small whole number the slow search for the shortest digits.
func decimal(number *big.Float) string {
	if whole, accuracy := number.Int64(); accuracy == big.Exact && whole > 0 && whole < 1<<53 {
		return strconv.FormatInt(whole, 10)
	}
	return number.Text('f', -1)
}

func collectionFromCty(c cty.Value, like Value) (Value, error) {
	v := list(nil)
	if c.Type().IsObjectType() || c.Type().IsMapType() {
		v = object()
	}
	for key, element := range c.Elements() {
		item, err := fromCty(element, like)
		if err != nil {
			return Value{}, err
		}
		if v.IsObject() {
			v.set(key.AsString(), item)
		} else {
			v.parts.items = append(v.parts.items, item)
		}
	}
	v.parts.once.Do(func() { v.parts.typed = c })
	return v, nil
}

// As converts v to a variable's type, and keeps its spelling where it can.
func (v Value) As(t cty.Type, defaults *typeexpr.Defaults) (Value, error) {
	given := v.Cty()
	if defaults != nil && !given.IsNull() {
		given = defaults.Apply(given)
	}
	converted, err := convert.Convert(given, t)
	if err != nil {
		return Value{}, err
	}
	result, err := fromCty(converted, derived(v))
	return respell(result, v), err
}

// AsInput is As for a value that may be unknown or secret only in part. Each part stays what it was.
func (v Value) AsInput(t cty.Type, defaults *typeexpr.Defaults) (Value, error) {
	converted, err := v.As(t, defaults)
	if err != nil {
		return Value{}, err
	}
	return restore(converted, v), nil
}

// restore gives each part of a converted value the origin and secrets of the one that it came from.
func restore(v, original Value) Value {
	switch {
	case !original.Known(), v.Kind == schema.Text && original.Kind == schema.Text, v.parts != nil && v.parts.refersTo != nil:
		return original
	case v.IsObject():
		v.parts.hasSecretKey, v.parts.instance = original.parts.hasSecretKey, original.parts.instance
		for i, key := range v.Keys() {
			if member, given := original.Get(key); given && !member.IsNull() {
				v.parts.items[i] = restore(v.parts.items[i], member)
			} else { // the default of an optional attribute
				v.parts.items[i] = v.parts.items[i].mapLeaves(func(leaf Value) Value { return Value{Kind: leaf.Kind, Text: leaf.Text} })
			}
		}
	case v.IsList() && !v.IsSet():
		for i, item := range original.Items() {
			v.parts.items[i] = restore(v.parts.items[i], item)
		}
	case v.parts == nil:
		like := derived(original)
		v.Origin, v.Hidden = like.Origin, like.Hidden
	}
	return v
}

// respell gives a converted value the texts of the one it came from.
func respell(v, original Value) Value {
	switch {
	case v.Kind == schema.Text && original.IsPlain(), v.Kind == schema.Number && plainNumber.MatchString(original.Text):
		v.Text = original.Text
	case v.IsObject():
		for i, key := range v.Keys() {
			member, _ := original.Get(key)
			v.parts.items[i] = respell(v.parts.items[i], member)
		}
	case v.IsList() && !v.IsSet():
		for i, item := range original.Items() {
			v.parts.items[i] = respell(v.parts.items[i], item)
		}
	}
	return v
}

func fromJSON(r gjson.Result, origin Origin) Value {
	switch {
	case r.IsArray():
		v := list(nil)
		for _, item := range r.ForEach {
			v.parts.items = append(v.parts.items, fromJSON(item, origin))
		}
		v.Text = strings.TrimSpace(r.Raw)
		return v
	case r.IsObject():
		v := object()
		for key, item := range r.ForEach {
			v.set(key.Str, fromJSON(item, origin))
		}
		v.Text = strings.TrimSpace(r.Raw)
		return v
	case r.Type == gjson.String:
		return Value{Kind: schema.Text, Text: r.Str, Origin: origin}
	case r.Type == gjson.Number:
		return Value{Kind: schema.Number, Text: r.Raw, Origin: origin}
	case r.IsBool():
		return Value{Kind: schema.Bool, Text: r.Raw, Origin: origin}
	}
	return Null
}

// AppendJSON appends v as JSON, with keys and numbers as they were written.
func (v Value) AppendJSON(out []byte) []byte {
	switch {
	case v.Kind == schema.Nested:
		brackets := "[]"
		if v.IsObject() {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range v.Items() {
			if i > 0 {
				out = append(out, ',')
			}
			if v.IsObject() {
				out = append(String(v.Keys()[i]).AppendJSON(out), ':')
			}
			out = item.AppendJSON(out)
		}
		return append(out, brackets[1])
	case !v.IsPlain():
		return append(out, "null"...)
	case v.Kind != schema.Text && gjson.Valid(v.Text):
		return append(out, v.Text...)
	}
	out, _ = jsontext.AppendQuote(out, v.Text) // it only objects to invalid UTF-8, which it replaces
	return out
}
