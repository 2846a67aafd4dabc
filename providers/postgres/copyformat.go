package postgres

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant/decant/providers/schema"
)

// copyFormat is a way to write the rows of a COPY. The driver's own looks up
// each value's type by reflection, which takes as long as extracting it.
type copyFormat struct {
	option, header, trailer string
	appendRow               func(buffer []byte, columns []schema.Column, values []schema.Value) []byte
}

var (
	// binaryFormat is for columns of the types that decant gives them.
	binaryFormat = &copyFormat{
		option: " BINARY", header: "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", trailer: "\xff\xff",
		appendRow: appendBinaryRow,
	}
	// textFormat is for any others, since the server reads text as each column's type.
	textFormat = &copyFormat{appendRow: appendTextRow}
)

var binaryTypes = map[schema.Kind]uint32{
	schema.TinyInt: pgtype.Int2OID, schema.SmallInt: pgtype.Int2OID, schema.Int: pgtype.Int4OID, schema.BigInt: pgtype.Int8OID,
	schema.Float: pgtype.Float8OID, schema.Decimal: pgtype.NumericOID, schema.Money: pgtype.NumericOID, schema.Bit: pgtype.BoolOID,
	schema.Date: pgtype.DateOID, schema.Time: pgtype.TimeOID, schema.DateTime: pgtype.TimestampOID, schema.DateTime2: pgtype.TimestampOID,
	schema.DateTimeOffset: pgtype.TimestamptzOID, schema.UniqueIdentifier: pgtype.UUIDOID, schema.VarBinary: pgtype.ByteaOID,
}

// takesBinary reports whether a column of the type oid reads what appendBinary writes for t.
func takesBinary(oid uint32, t schema.Type) bool {
	if t.IsText() {
		return oid == pgtype.TextOID || oid == pgtype.VarcharOID
	}
	return oid == binaryTypes[t.Kind]
}

func appendBinaryRow(buffer []byte, columns []schema.Column, values []schema.Value) []byte {
	const null, lengthBytes = math.MaxUint32, 4
	buffer = binary.BigEndian.AppendUint16(buffer, uint16(len(values)))
	for i := range values {
		buffer = binary.BigEndian.AppendUint32(buffer, null)
		if values[i].Valid {
			start := len(buffer)
			buffer = appendBinary(buffer, columns[i].Type.Kind, &values[i])
			binary.BigEndian.PutUint32(buffer[start-lengthBytes:], uint32(len(buffer)-start))
		}
	}
	return buffer
}

// PostgreSQL counts days and microseconds from the start of 2000.
const (
	epochSeconds        = 946_684_800
	secondsPerDay       = 24 * 60 * 60
	ticksPerMicrosecond = 10
)

func appendBinary(buffer []byte, kind schema.Kind, v *schema.Value) []byte {
	switch kind {
	case schema.Bit:
		return append(buffer, byte(v.Int))
	case schema.TinyInt, schema.SmallInt:
		return binary.BigEndian.AppendUint16(buffer, uint16(v.Int))
	case schema.Int:
		return binary.BigEndian.AppendUint32(buffer, uint32(v.Int))
	case schema.BigInt:
		return binary.BigEndian.AppendUint64(buffer, uint64(v.Int))
	case schema.Float:
		return binary.BigEndian.AppendUint64(buffer, math.Float64bits(v.Float()))
	case schema.Decimal, schema.Money:
		return appendNumeric(buffer, v.Text)
	case schema.Date:
		return binary.BigEndian.AppendUint32(buffer, uint32((v.Time().Unix()-epochSeconds)/secondsPerDay))
	case schema.Time:
		return binary.BigEndian.AppendUint64(buffer, uint64(v.Int/ticksPerMicrosecond))
	case schema.DateTime, schema.DateTime2, schema.DateTimeOffset:
		return binary.BigEndian.AppendUint64(buffer, uint64(v.Time().UnixMicro()-epochSeconds*1e6))
	case schema.UniqueIdentifier:
		guid := uuid.MustParse(v.Text)
		return append(buffer, guid[:]...)
	}
	return append(buffer, v.Text...)
}

// appendNumeric writes the count of groups, the weight of the first, the sign and the
// scale, and then groups of four digits that are aligned on the point.
func appendNumeric(buffer []byte, text string) []byte {
	const groupSize, negativeSign = 4, 0x4000
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	wholeGroups, fractionGroups := (len(whole)+groupSize-1)/groupSize, (len(fraction)+groupSize-1)/groupSize
	sign := 0
	if negative {
		sign = negativeSign
	}
	for _, field := range [...]int{wholeGroups + fractionGroups, wholeGroups - 1, sign, len(fraction)} {
		buffer = binary.BigEndian.AppendUint16(buffer, uint16(field))
	}
	appendGroups := func(digits string, start, groups int) {
		for end := start + groups*groupSize; start < end; start += groupSize {
			var group uint16
			for i := start; i < start+groupSize; i++ {
				group *= 10
				if i >= 0 && i < len(digits) {
					group += uint16(digits[i] - '0')
				}
			}
			buffer = binary.BigEndian.AppendUint16(buffer, group)
		}
	}
	appendGroups(whole, len(whole)-wholeGroups*groupSize, wholeGroups)
	appendGroups(fraction, 0, fractionGroups)
	return buffer
}

var textEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func appendTextRow(buffer []byte, columns []schema.Column, values []schema.Value) []byte {
	for i, value := range values {
		if i > 0 {
			buffer = append(buffer, '\t')
		}
		if value.Valid {
			buffer = append(buffer, textEscapes.Replace(asText(value, columns[i].Type))...)
		} else {
			buffer = append(buffer, `\N`...)
		}
	}
	return append(buffer, '\n')
}
