package cursor

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/schema"
)

// Checkpoint is a stored cursor. Its JSON is part of the state and checkpoint formats.
type Checkpoint struct {
	For      string    `json:"for,omitempty"` // the control row, for people
	Type     string    `json:"type"`
	Value    string    `json:"value"` // as the API spelled it; a file's size
	IsNumber bool      `json:"is_number,omitzero"`
	At       time.Time `json:"at,omitzero"`   // what a timestamp's Value means
	Ties     int64     `json:"ties,omitzero"` // how many loaded records have Value

	// Unmoved marks a checkpoint that only carries the notes below. The next
	// run still starts at the initial value.
	Unmoved bool `json:"unmoved,omitzero"`
	// Seen is the greatest value loaded, where Value was kept behind it.
	Seen string `json:"seen,omitempty"`
	// IgnoredUntil is the end of the windows that an ignored status has answered once.
	IgnoredUntil time.Time `json:"ignored_until,omitzero"`
	// SweptAt is when the last finished sweep, or else the first load, began. It is kept only under sweep_every.
	SweptAt time.Time `json:"swept_at,omitzero"`

	// Of a file: what changes when it is written, and what changes with its content.
	Stamp  string `json:"stamp,omitempty"`
	Digest string `json:"digest,omitempty"`
}

func (c Checkpoint) raw() schema.Raw {
	if c.IsNumber {
		return schema.Raw{Kind: schema.Number, Text: c.Value}
	}
	return schema.Raw{Kind: schema.Text, Text: c.Value}
}

// spelling is that of encoding/json, in which checkpoints have always been stored.
var spelling = json.JoinOptions(
	jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true),
)

func (c Checkpoint) String() string {
	text, _ := json.Marshal(c, spelling) // fails only for years that no converter lets through
	return string(text)
}

// ParseCheckpoint reads what Checkpoint.String wrote.
func ParseCheckpoint(text string) (Checkpoint, error) {
	var c Checkpoint
	if err := json.Unmarshal([]byte(text), &c, spelling); err != nil {
		return c, fmt.Errorf("the stored cursor is damaged (%w)", err)
	}
	return c, nil
}
