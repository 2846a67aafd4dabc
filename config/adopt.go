package config

import (
	"fmt"
	"slices"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers/schema"
)

// unsaid is what a column block leaves to the defaults, or to a table that is adopted.
// The columns that repeat it, in children and in a history, share it.
type unsaid struct {
	language.Unsaid
	spelling schema.Spelling // the source's
	collects bool
	ofRun    bool          // see usesOnlyRun
	digest   *columnDigest // nil in a column that has none, and a pointer so that a Column is comparable
}

// columnDigest gives a column's digest in ReadWith, were that its type.
type columnDigest struct{ as func(schema.Type) string }

// Unsaid is for the engine's plan. It reports what c's block leaves out.
func (c *Column) Unsaid() language.Unsaid { return c.unsaid.Unsaid }

// Adopt is for the engine's plan, which calls it on its own copy of a source. It makes c, if that has no
// type, convert to that of the live column. Nobody has agreed to that type's rounding, so c refuses it.
func (s *Source) Adopt(c *Column, live schema.Type) error {
	if err := c.adopt(live); err != nil {
		return err
	}
	if s.ReadWith != nil && c.unsaid.digest != nil {
		s.ReadWith.Columns[c] = c.unsaid.digest.as(c.Type)
	}
	return nil
}

// CouldHaveDigest is for the engine's plan. It reports whether adopting some type would give c that digest in ReadWith.
func (c *Column) CouldHaveDigest(digest string) bool {
	const mostDecimals = 38
	if !c.unsaid.Type || c.unsaid.digest == nil {
		return false
	}
	for _, kind := range slices.Concat(timeKinds, fractionKinds, []schema.Kind{schema.Int, schema.Bit, schema.UniqueIdentifier, schema.VarBinary}) {
		for scale := range mostDecimals + 1 {
			if c.unsaid.digest.as(schema.Type{Kind: kind, Scale: scale}) == digest {
				return true
			}
		}
	}
	return false
}

func (c *Column) adopt(live schema.Type) error {
	if !c.unsaid.Type || live == c.Type {
		return nil
	}
	if c.unsaid.collects && !live.IsText() {
		return fmt.Errorf("it is %s in the database, and collect needs text", live)
	}
	converter, err := schema.NewConverter(live, spellingFor(live, c.unsaid.spelling, false))
	if err != nil {
		return err
	}
	if !c.unsaid.ofRun {
		converter = converter.Exact()
	}
	c.Type, c.Converter = live, converter
	return nil
}

// ConstantDefault is the default as a column of type t stores it. It is NULL
// when there is none, or when it can differ between rows or runs.
func (c *Column) ConstantDefault(t schema.Type) schema.Value {
	d := c.Default
	if d == nil || d.UsesEach || d.UsesRun || d.UsesResponse || d.UsesRow {
		return schema.Value{}
	}
	typed := *c
	raw, err := d.Eval(nil)
	if err != nil || typed.adopt(t) != nil {
		return schema.Value{}
	}
	value, err := typed.Converter.Convert(raw)
	if err != nil {
		return schema.Value{}
	}
	return value
}
