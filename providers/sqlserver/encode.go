package sqlserver

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/decant/decant/providers/schema"
)

// rowEncoder gives the driver each value as the one Go type that its bulk
// copy encodes faithfully. The converter has checked every range and length.
type rowEncoder struct {
	columns     []schema.Column
	values      []any
	buffer      []byte // never nil, which would turn empty text into NULL
	beyondASCII []bool // by column
}

func newRowEncoder(columns []schema.Column) *rowEncoder {
	return &rowEncoder{columns, make([]any, len(columns)), make([]byte, 0, 4096), make([]bool, len(columns))}
}

// encode returns values that are valid until the next call.
func (e *rowEncoder) encode(values []schema.Value) []any {
	e.buffer = e.buffer[:0]
	for i := range values {
		e.values[i] = nil
		if values[i].Valid {
			e.values[i] = e.value(i, &values[i])
		}
	}
	return e.values
}

func (e *rowEncoder) value(column int, v *schema.Value) any {
	start := len(e.buffer)
	switch e.columns[column].Type.Kind {
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt:
		return v.Int
	case schema.Bit:
		return v.Int != 0
	case schema.Float:
		return v.Float()
	case schema.Decimal, schema.Money:
		return v.Text
	case schema.Date, schema.Time, schema.DateTime, schema.DateTime2, schema.DateTimeOffset:
		return v.Time()
	case schema.UniqueIdentifier:
		// The first three groups go with their bytes reversed.
		guid := uuid.MustParse(v.Text)
		slices.Reverse(guid[0:4])
		slices.Reverse(guid[4:6])
		slices.Reverse(guid[6:8])
		e.buffer = append(e.buffer, guid[:]...)
	case schema.VarBinary:
		e.buffer = append(e.buffer, v.Text...)
	default:
		e.appendUTF16(column, v.Text)
	}
	return e.buffer[start:]
}

// appendUTF16 saves the driver, which takes bytes as they are, three allocations a value.
func (e *rowEncoder) appendUTF16(column int, text string) {
	buffer := slices.Grow(e.buffer, 2*len(text))
	for _, r := range text {
		if r >= utf8.RuneSelf {
			e.beyondASCII[column] = true
			if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
				buffer, r = binary.LittleEndian.AppendUint16(buffer, uint16(high)), low
			}
		}
		buffer = binary.LittleEndian.AppendUint16(buffer, uint16(r))
	}
	e.buffer = buffer
}
