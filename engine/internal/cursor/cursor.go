// Package cursor decides where an incremental load resumes, and how far it may advance.
package cursor

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/schema"
)

// The types of cursor, and of the checkpoints that only_new keeps for a file and changed for a control row.
const (
	Timestamp = "timestamp"
	Number    = "number"
	Text      = "text"
	Token     = "token"
	File      = "file"
	Changed   = "changed"
)

// Position is a value of a cursor. The zero Position is before every other.
type Position struct {
	Value schema.Raw
	at    time.Time // of a timestamp
	whole int64     // of a number, unless exact is set
	exact *big.Rat
	ties  int64 // the records seen with this value
}

// Cursor is the rules of one cursor block.
type Cursor struct {
	spec    *config.Cursor
	reader  *schema.Converter
	initial Position
	unmoved *Checkpoint // at initial, for all control rows that have none
	end     Position    // set by -to
}

// New checks spec's initial value.
func New(spec *config.Cursor) (*Cursor, error) {
	c := &Cursor{spec: spec}
	c.startAt(Position{})
	var err error
	c.reader, err = timeReader(spec.InputFormat, spec.Zone)
	if err != nil || spec.Initial.IsNull() {
		return c, err
	}
	initial, err := c.read(spec.Initial)
	if spec.Type == Timestamp && (err != nil || spec.InputFormat != "") {
		initial, err = c.readInitialTime()
	}
	if err != nil {
		return nil, fmt.Errorf("the cursor's initial value %q: %w", spec.Initial.Text, err)
	}
	c.startAt(initial)
	return c, nil
}

func (c *Cursor) startAt(initial Position) {
	c.initial, c.unmoved = initial, &Checkpoint{Type: c.spec.Type, Value: initial.Value.Text, Unmoved: true}
}

// readInitialTime reads an initial value that may not be spelled as the records' values are.
func (c *Cursor) readInitialTime() (position Position, err error) {
	for _, format := range []string{c.spec.InputFormat, c.spec.Format} {
		reader, badFormat := timeReader(format, c.spec.Zone)
		if badFormat != nil {
			return position, badFormat
		}
		var value schema.Value
		value, err = reader.Convert(c.spec.Initial)
		if err == nil {
			return c.positionAt(value.Time(), c.spec.Initial), nil
		}
	}
	return position, err
}

func timeReader(format string, zone *time.Location) (*schema.Converter, error) {
	return schema.NewConverter(schema.Type{Kind: schema.DateTimeOffset, Scale: 7}, schema.Spelling{Format: format, Zone: zone})
}

func (c *Cursor) read(raw schema.Raw) (Position, error) {
	position := Position{Value: raw}
	switch c.spec.Type {
	case Timestamp:
		value, err := c.reader.Convert(raw)
		if err == nil && !value.Valid {
			err = errors.New("it is blank")
		}
		position.at = value.Time()
		return position, err
	case Number:
		var err error
		position.whole, err = strconv.ParseInt(raw.Text, 10, 64)
		if err == nil {
			return position, nil
		}
		// ParseFloat only bounds the exponent, which big.Rat would expand.
		if _, err := strconv.ParseFloat(raw.Text, 64); err == nil {
			position.exact, _ = new(big.Rat).SetString(raw.Text)
		}
		if position.exact == nil {
			return position, errors.New("it is not a number")
		}
	}
	return position, nil
}

func (p Position) isSet() bool { return !p.Value.IsNull() }

func (p Position) number() *big.Rat {
	if p.exact != nil {
		return p.exact
	}
	return new(big.Rat).SetInt64(p.whole)
}

func (c *Cursor) before(a, b Position) bool {
	switch {
	case !a.isSet() || !b.isSet():
		return b.isSet()
	case c.spec.Type == Timestamp:
		return a.at.Before(b.at)
	case c.spec.Type != Number:
		return a.Value.Text < b.Value.Text
	case a.exact == nil && b.exact == nil:
		return a.whole < b.whole
	}
	return a.number().Cmp(b.number()) < 0
}

func (c *Cursor) later(a, b Position) Position {
	if c.before(a, b) {
		return b
	}
	return a
}

func (c *Cursor) restore(checkpoint Checkpoint) (Position, error) {
	if checkpoint.Type != c.spec.Type {
		return Position{}, fmt.Errorf("the stored cursor is a %s, and the configuration now asks for a %s",
			cmp.Or(checkpoint.Type, "value of no type"), c.spec.Type)
	}
	raw := checkpoint.raw()
	if c.spec.Type == Timestamp {
		return Position{Value: raw, at: checkpoint.At, ties: checkpoint.Ties}, nil
	}
	position, err := c.read(raw)
	position.ties = checkpoint.Ties
	return position, err
}

func (c *Cursor) checkpoint(p Position) Checkpoint {
	return Checkpoint{Type: c.spec.Type, Value: p.Value.Text, IsNumber: p.Value.Kind == schema.Number, At: p.at.UTC(), Ties: p.ties}
}

// IsLink reports whether a token is a URL, which replaces the first request.
func IsLink(token string) bool {
	return strings.HasPrefix(token, "https://") || strings.HasPrefix(token, "http://")
}
