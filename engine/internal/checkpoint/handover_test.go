package checkpoint

import (
	"maps"
	"testing"
	"time"

	"github.com/decant/decant/engine/internal/cursor"
)

// The first release noted no handover, so either home may be the newer.
func TestTheStateResumesFromTheLaterOfTwoHomes(t *testing.T) {
	type values = map[string]string
	of := func(kind, value string) string { return cursor.Checkpoint{Type: kind, Value: value}.String() }
	at := func(hour int, ties int64) string {
		return cursor.Checkpoint{Type: cursor.Timestamp, Value: "x", At: time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC), Ties: ties}.String()
	}
	for name, c := range map[string]struct {
		older, newer string
		doubt        doubt
	}{
		"numbers":     {of(cursor.Number, "9"), of(cursor.Number, "10"), ""},
		"text":        {of(cursor.Text, "10"), of(cursor.Text, "9"), ""},
		"times":       {at(1, 5), at(2, 1), ""},
		"ties":        {at(1, 1), at(1, 2), ""},
		"one token":   {of(cursor.Token, "a"), of(cursor.Token, "a"), ""},
		"one missing": {"", of(cursor.File, "12"), ""},
		"two tokens":  {of(cursor.Token, "a"), of(cursor.Token, "b"), unordered},
		"two types":   {of(cursor.Number, "1"), of(cursor.Text, "2"), unordered},
	} {
		older, newer := values{}, values{"k": c.newer}
		if c.older != "" {
			older["k"] = c.older
		}
		for _, h := range []homes{{database: older, state: newer}, {database: newer, state: older}} {
			want := newer
			if c.doubt != "" {
				want = h.state
			}
			if got, doubt := h.current(false); !maps.Equal(got, want) || doubt != c.doubt {
				t.Errorf("%s: got %v and the doubt %q, want %v and %q", name, got, doubt, want, c.doubt)
			}
			var wantDoubt doubt
			if c.doubt == "" && c.older != "" && c.older != c.newer && h.state["k"] == c.newer {
				wantDoubt = stateIsAhead
			}
			if got, doubt := h.current(true); !maps.Equal(got, h.database) || doubt != wantDoubt {
				t.Errorf("%s: with checkpoints got %v and the doubt %q, want the database's and %q", name, got, doubt, wantDoubt)
			}
		}
	}
}
