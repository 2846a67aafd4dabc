package diff

import (
	"testing"

	"github.com/decant/decant/providers/schema"
)

// A plan reads no rows when holdsAll says yes, so it must never say so wrongly.
func TestHoldsAllAgreesWithTheHardestValues(t *testing.T) {
	hardest := map[string][]string{
		"BIT": {"1"}, "TINYINT": {"255"}, "SMALLINT": {"-32768", "32767"}, "INT": {"-2147483648"}, "BIGINT": {"9223372036854775807"},
		"MONEY": {"-922337203685477.5808"}, "FLOAT": {"1e308", "1e-300"},
		"DECIMAL(1,1)": {"-0.9"}, "DECIMAL(2,0)": {"-99"}, "DECIMAL(5,0)": {"99999"}, "DECIMAL(9,0)": {"-999999999"}, "DECIMAL(10,0)": {"9999999999"},
		"DECIMAL(15,5)": {"9999999999.99999"}, "DECIMAL(16,0)": {"9007199254740993"}, "DECIMAL(18,4)": {"99999999999999.9999"}, "DECIMAL(19,4)": {"999999999999999.9999"},
		"DATE": {"0001-01-01"}, "DATETIME": {"9999-12-31 23:59:59.997"}, "DATETIME2(2)": {"0001-01-01 00:00:00.01"}, "DATETIME2": {"0001-01-01 00:00:00.0000001"},
		"DATETIMEOFFSET(0)": {"2026-12-24 10:00:00+02:00"}, "DATETIMEOFFSET": {"2026-12-24 10:00:00.0000001+02:00"},
		"TIME(0)": {"10:00:01"}, "TIME": {"10:00:00.0000001"},
		"NVARCHAR(2)": {"서울"}, "NVARCHAR(3)": {"ab서"}, "VARCHAR(2)": {"éé"}, "VARCHAR(MAX)": {"abcd"}, "NVARCHAR(MAX)": {"서울서울"},
	}
	types := map[string]schema.Type{}
	for text := range hardest {
		var err error
		if types[text], err = schema.ParseType(text); err != nil {
			t.Fatal(err)
		}
	}
	for text, from := range types {
		for _, to := range types {
			if from == to || familyOf(from) != familyOf(to) {
				continue
			}
			survives := true
			for _, value := range hardest[text] {
				survives = survives && trial(from, to)(value) == fate{}
			}
			if holdsAll(from, to) != survives {
				t.Errorf("%s to %s: holdsAll is %t, but that %q survive is %t", from, to, !survives, hardest[text], survives)
			}
		}
	}
}
