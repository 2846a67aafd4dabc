package format

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/limit"
)

// peeker is a stream that can be read ahead of its decoder.
type peeker struct {
	r     io.Reader
	ahead bytes.Buffer
}

func (p *peeker) Read(to []byte) (int, error) {
	if p.ahead.Len() > 0 {
		return p.ahead.Read(to)
	}
	return p.r.Read(to)
}

// show reads ahead, to show judge the members of the object that decoder reads next.
// A failure ends that early, and comes up again for the decoder itself.
func (p *peeker) show(decoder *jsontext.Decoder, judge *jsonpath.Judge, turn *limit.Turn) {
	buffered := bytes.TrimLeft(decoder.UnreadBuffer(), " \t\r\n,:")
	rest := io.MultiReader(bytes.NewReader(buffered), bytes.NewReader(p.ahead.Bytes()), io.TeeReader(p.r, &p.ahead))
	scout := newDecoder(&limit.Reader{R: rest, Turn: turn})
	if _, err := scout.ReadToken(); err != nil {
		return
	}
	for scout.PeekKind() == '"' {
		token, err := scout.ReadToken()
		if err != nil {
			return
		}
		name := token.String()
		if !judge.Begin(name, byte(scout.PeekKind())) {
			return
		}
		value, err := scout.ReadValue()
		if err != nil || !judge.End(name, asText(value)) {
			return
		}
	}
}

func newDecoder(text io.Reader) *jsontext.Decoder {
	// The text is valid UTF-8 already; the option admits half a surrogate pair.
	return jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
