package jsonscan

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/schema"
)

// The standard library must accept the same texts, and find the same values in them.
func FuzzAgainstStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e+3, true, null], "b\"\\": {"c": "\u00e9\ud83d\ude00\ud800 long enough for a word\n"}}`,
		"[" + strings.Repeat(`{"key": "é]}"} ,`, 9) + "[ ]]", `[1,]`, `{"a" 1}`, `01`, `1.`, "\"\x01\"", `"\x"`, `tru`, ` 1 2`, `{"a":1]`, "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		text, err := Validate(s, 1)
		if !utf8.ValidString(s) || errors.Is(err, limit.ErrDepth) {
			return
		}
		if (err == nil) != json.Valid([]byte(s)) {
			t.Fatalf("Validate: %v", err)
		}
		decoder := json.NewDecoder(strings.NewReader(s))
		decoder.UseNumber()
		var want any
		wantErr := decoder.Decode(&want)
		if err != nil {
			if isCut := errors.Is(wantErr, io.ErrUnexpectedEOF) || errors.Is(wantErr, io.EOF); isCut != errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("Validate: %v; the library: %v", err, wantErr)
			}
			return
		}
		if got := decode(&text, Space(s, 0)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}

func decode(t *Text, at int) any {
	switch raw := Raw(t.S[at:t.End(at)]); raw.Kind {
	case schema.Null:
		return nil
	case schema.Bool:
		return raw.Text == "true"
	case schema.Number:
		return json.Number(raw.Text)
	case schema.Text:
		return raw.Text
	}
	object, array := map[string]any{}, []any{}
	for i, more := t.Next(at, true); more; i, more = t.Next(t.End(i), false) {
		if t.S[at] == '[' {
			array = append(array, decode(t, i))
			continue
		}
		var name string
		name, i = t.Key(i)
		object[name] = decode(t, i)
	}
	if t.S[at] == '[' {
		return array
	}
	return object
}
