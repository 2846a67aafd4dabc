package sqlserver

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// chunkBytes is how much text ends a chunk, so that long values are not all held twice.
const chunkBytes = 256 << 10

// chunk is the values of some rows, one row after another, and the bytes that they point to.
type chunk struct {
	values []any
	buffer []byte // never nil, which would turn empty text into NULL
}

// rowEncoder gives the driver each value as the one Go type that its bulk
// copy encodes faithfully. The converter has checked every range and length.
type rowEncoder struct {
	chunk
	previous    chunk
	columns     []schema.Column
	beyondASCII []bool // by column
}

func newRowEncoder(columns []schema.Column) *rowEncoder {
	empty := chunk{buffer: []byte{}}
	return &rowEncoder{chunk: empty, previous: empty, columns: columns, beyondASCII: make([]bool, len(columns))}
}

// encode takes some of the first rows. Their values outlast the next call, but not the one after it.
func (e *rowEncoder) encode(rows []providers.Row) (values []any, taken int) {
	e.chunk, e.previous = e.previous, e.chunk
	e.values, e.buffer = e.values[:0], e.buffer[:0]
	for ; taken < len(rows) && len(e.buffer) < chunkBytes; taken++ {
		row := rows[taken].Values
		for i := range row {
			var value any
			if row[i].Valid {
				value = e.value(i, &row[i])
			}
			e.values = append(e.values, value)
		}
	}
	return e.values, taken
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
