package schema

import (
	"strings"
	"testing"
)

func TestParseType(t *testing.T) {
	for in, want := range map[string]string{
		"nvarchar ( max )": "NVARCHAR(MAX)", "[nvarchar](50)": "NVARCHAR(50)", "national  character varying(9)": "NVARCHAR(9)",
		"char varying(8000)": "VARCHAR(8000)", "Integer": "INT", "numeric(18, 6)": "DECIMAL(18,6)", "dec(5)": "DECIMAL(5,0)",
		"decimal": "DECIMAL(18,0)", "double precision": "FLOAT", "float(53)": "FLOAT", "datetime2(7)": "DATETIME2",
		"time(0)": "TIME(0)", " datetimeoffset ": "DATETIMEOFFSET", "varbinary(16)": "VARBINARY(16)",
	} {
		if got, err := ParseType(in); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v; want %s", in, got, err, want)
		}
	}
}

func TestParseTypeExplains(t *testing.T) {
	for in, want := range map[string]string{
		"NVARCHAR": "NVARCHAR(255)", "NVARCHAR(4001)": "NVARCHAR(MAX)", "VARCHAR(0)": "1 to 8000", "NVARCHAR(5,2)": "two numbers",
		"DECIMAL(39,0)": "1 to 38", "DECIMAL(MAX)": "1 to 38", "DECIMAL(2,5)": "more decimals", "TIME(8)": "0 to 7", "TIME(MAX)": "0 to 7",
		"INT(11)": "no size", "FLOAT(24)": "write FLOAT", "text": "NVARCHAR(MAX)", "boolean": "use BIT", "timestamp": "DATETIME2",
		"NVARCHR(5)": "did you mean NVARCHAR?", "whatever": "the types are", "": "not a type", "INT; DROP TABLE x": "not a type",
		"INT NOT NULL": "nullable = false",
	} {
		if _, err := ParseType(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", in, err, want)
		}
	}
}
