package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/format/internal/window"
)

// follow reads a value as chance has it: whole, or by its parts after a scout has passed over it.
func follow(s *Stream, chance *rand.Rand) (any, error) {
	opener := s.Peek()
	if opener != '[' && opener != '{' || chance.IntN(3) == 0 {
		value, err := s.Value()
		if err != nil {
			return nil, err
		}
		return decode(&Text{S: value}, 0), nil
	}
	_ = s.Scout().Skip() // s meets the same error
	object, array := map[string]any{}, []any{}
	for err := s.Enter(); ; {
		if err != nil {
			return nil, err
		}
		var name string
		var more bool
		switch name, more, err = s.Next(); {
		case more:
			object[name], err = follow(s, chance)
			array = append(array, object[name])
		case opener == '[':
			return array, err
		default:
			return object, err
		}
	}
}

// However a damaged document arrives, the libraries must find the same values, or the same mistake.
func TestStreamAgainstLibraries(t *testing.T) {
	const sound = ` {"a": [1, -0.5e+3, true, null, [], {}], "b\"\\" : {"c": "\u00e9\ud83d\ude00\ud800 and more\n", "d": [[20], false]}, "e": 300}`
	const damage = "{}[],:\" \\u0-.etx\n\x00"
	chance := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := sound[:len(sound)-max(0, chance.IntN(5*len(sound))-4*len(sound))]
		for range chance.IntN(3) {
			at := chance.IntN(len(text))
			text = text[:at] + string(damage[chance.IntN(len(damage))]) + text[at+chance.IntN(2):]
		}
		var body io.Reader = strings.NewReader(text)
		if chance.IntN(2) == 0 {
			body = iotest.OneByteReader(body)
		}
		s := NewStream(window.New(body, nil))
		got, err := follow(s, chance)
		_, wantErr := jsontext.NewDecoder(bytes.NewBufferString(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
		syntax, _ := errors.AsType[*jsontext.SyntacticError](wantErr)
		mistake, _ := errors.AsType[*StreamError](err)
		var agrees bool
		switch {
		case wantErr == nil:
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			var want any
			agrees = err == nil && decoder.Decode(&want) == nil && reflect.DeepEqual(got, want) && (s.End() == nil) == json.Valid([]byte(text))
		case errors.Is(wantErr, io.ErrUnexpectedEOF), errors.Is(wantErr, io.EOF):
			agrees = errors.Is(err, CutError(len(text)))
		default:
			agrees = mistake != nil && mistake.Byte == syntax.ByteOffset+1 && mistake.Reason.Error() == syntax.Err.Error()
		}
		if !agrees {
			t.Fatalf("%q: got %v and the error %v; the library's error is %v", text, got, err, wantErr)
		}
	}
}
