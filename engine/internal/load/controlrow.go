package load

import (
	"encoding/binary"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/packed"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// ControlRow holds its fields in one text. There may be very many rows,
// and every collection of garbage would follow two pointers for each field.
type ControlRow string

// pack writes each field's kind, name and value, the last two after their lengths.
func pack(rows [][]providers.Field) []ControlRow {
	var texts packed.Texts
	var row []byte
	return each.Map(rows, func(fields []providers.Field) ControlRow {
		row = row[:0]
		for _, field := range fields {
			row = append(row, byte(field.Value.Kind))
			row = appendText(row, field.Name)
			row = appendText(row, field.Value.Text)
		}
		return ControlRow(texts.Copy(string(row)))
	})
}

func appendText(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

// Fields is nil for the one row of a source without a control.
func (r ControlRow) Fields() []providers.Field {
	var usual [8]providers.Field
	fields := usual[:0]
	for rest := string(r); rest != ""; {
		var field providers.Field
		field.Value.Kind = schema.RawKind(rest[0])
		field.Name, rest = cutText(rest[1:])
		field.Value.Text, rest = cutText(rest)
		fields = append(fields, field)
	}
	return append([]providers.Field(nil), fields...)
}

func cutText(from string) (text, rest string) {
	length, start := binary.Uvarint([]byte(from[:min(len(from), binary.MaxVarintLen64)]))
	return from[start:][:length], from[start:][length:]
}
