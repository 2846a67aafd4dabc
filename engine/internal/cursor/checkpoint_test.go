package cursor

import (
	"testing"
	"time"
)

// Stored checkpoints are compared as text, so their spelling must not change.
func TestCheckpointKeepsItsSpelling(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 600, time.UTC)
	for text, checkpoint := range map[string]Checkpoint{
		`{"type":"changed","value":""}`: {Type: Changed},
		`{"for":"a = \"\u003c\u0026\u2028é\"","type":"number","value":"7","is_number":true,"ties":2,"unmoved":true}`: {
			For: "a = \"<&\u2028é\"", Type: Number, Value: "7", IsNumber: true, Ties: 2, Unmoved: true,
		},
		`{"type":"timestamp","value":"x","at":"2026-01-02T03:04:05.0000006Z"}`: {Type: Timestamp, Value: "x", At: at},
	} {
		if got := checkpoint.String(); got != text {
			t.Errorf("wrote %s, want %s", got, text)
		}
		if got, err := ParseCheckpoint(text); err != nil || got != checkpoint {
			t.Errorf("read %s as %#v, %v", text, got, err)
		}
	}
}
