package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
)

// SQL Server's limits on the sizes in a type.
const (
	maxNVarChar      = 4000
	maxVarChar       = 8000
	maxPrecision     = 38
	defaultPrecision = 18
	realBits         = 24 // FLOAT(24) and below is REAL
	floatBits        = 53
)

var synonyms = map[string]Kind{
	"INTEGER": Int, "DEC": Decimal, "NUMERIC": Decimal, "DOUBLE PRECISION": Float,
	"CHAR VARYING": VarChar, "CHARACTER VARYING": VarChar, "BINARY VARYING": VarBinary,
	"NATIONAL CHAR VARYING": NVarChar, "NATIONAL CHARACTER VARYING": NVarChar, "NCHAR VARYING": NVarChar,
}

// substitutes gives, for the types people bring from SQL Server and elsewhere, what to write instead.
var substitutes = []struct {
	use   string
	names []string
}{
	{"NVARCHAR(n), which does not pad with spaces", []string{"CHAR", "NCHAR", "CHARACTER", "NATIONAL CHAR", "NATIONAL CHARACTER"}},
	{"NVARCHAR(MAX)", []string{"TEXT", "NTEXT", "NATIONAL TEXT", "XML", "JSON", "JSONB", "CLOB", "GEOGRAPHY", "GEOMETRY"}},
	{"NVARCHAR(255), or another length", []string{"STRING", "SYSNAME", "SQL_VARIANT", "HIERARCHYID", "VARCHAR2", "NVARCHAR2"}},
	{"VARBINARY(MAX)", []string{"BINARY", "IMAGE", "BLOB", "BYTEA", "ROWVERSION"}},
	{"FLOAT", []string{"REAL", "DOUBLE"}},
	{"MONEY", []string{"SMALLMONEY"}},
	{"BIGINT or DECIMAL(p,s)", []string{"NUMBER", "LONG"}},
	{"BIT", []string{"BOOL", "BOOLEAN"}},
	{"DATETIME2, or DATETIMEOFFSET to keep the offset", []string{"SMALLDATETIME", "TIMESTAMP", "TIMESTAMPTZ"}},
	{"UNIQUEIDENTIFIER", []string{"UUID", "GUID"}},
}

var typeSyntax = lazy.Regexp(`^\[?([A-Z][A-Z0-9_ ]*?)\]? ?(?:\( ?(MAX|\d{1,9}) ?(?:, ?(\d{1,9}) ?)?\))?$`)

// ParseType reads a type in any letter case and with SQL Server's synonyms.
func ParseType(text string) (Type, error) {
	tidied := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if strings.HasSuffix(tidied, " NULL") {
		return Type{}, fmt.Errorf("%q is more than a type; leave NULL out, and write nullable = false for NOT NULL", text)
	}
	parts := typeSyntax.FindStringSubmatch(tidied)
	if parts == nil {
		return Type{}, fmt.Errorf("%q is not a type; write one like INT, NVARCHAR(100) or DECIMAL(18,2)", text)
	}
	kind, err := kindNamed(parts[1])
	if err != nil {
		return Type{}, err
	}
	t, err := withSize(kind, parts[2], parts[3])
	if err == nil {
		err = t.checkSize()
	}
	if err != nil {
		return Type{}, err
	}
	return t, nil
}

func kindNamed(name string) (Kind, error) {
	if i := slices.Index(kindNames[:], name); i > 0 {
		return Kind(i), nil
	}
	if kind, ok := synonyms[name]; ok {
		return kind, nil
	}
	for _, s := range substitutes {
		if slices.Contains(s.names, name) {
			return Other, fmt.Errorf("the type %s is not supported; use %s", name, s.use)
		}
	}
	known := kindNames[NVarChar:]
	if nearest := suggest.Nearest(name, known); nearest != "" {
		return Other, fmt.Errorf("there is no type %s; did you mean %s?", name, nearest)
	}
	return Other, fmt.Errorf("there is no type %s; the types are %s", name, strings.Join(known, ", "))
}

// withSize applies what stood in the brackets: first is digits, MAX or empty, second is digits or empty.
func withSize(kind Kind, first, second string) (Type, error) {
	t, name := Type{Kind: kind}, kindNames[kind]
	size, _ := strconv.Atoi(first)
	if first == "MAX" {
		size = Max
	}
	switch {
	case kind == Decimal:
		t.Precision = size
		t.Scale, _ = strconv.Atoi(cmp.Or(second, "0"))
		if first == "" {
			t.Precision = defaultPrecision
		}
	case second != "":
		return t, fmt.Errorf("%s does not take two numbers; only DECIMAL(p,s) does", name)
	case t.hasLength():
		if first == "" {
			return t, fmt.Errorf("%[1]s needs a length, or SQL Server would make it %[1]s(1); write %[1]s(255) or %[1]s(MAX)", name)
		}
		t.Length = size
	case t.hasTimeScale():
		t.Scale = size
		if first == "" {
			t.Scale = fullTimeScale
		}
	case first == "":
	case kind == Float:
		if size <= realBits || size > floatBits {
			return t, fmt.Errorf("FLOAT(%s) is not supported; write FLOAT, which has %d bits", first, floatBits)
		}
	default:
		return t, fmt.Errorf("%[1]s takes no size; write %[1]s", name)
	}
	return t, nil
}

func (t Type) hasLength() bool { return t.IsText() || t.Kind == VarBinary }

// longest is the greatest length short of MAX.
func (t Type) longest() int {
	if t.Kind == NVarChar {
		return maxNVarChar
	}
	return maxVarChar
}

func (t Type) checkSize() error {
	switch {
	case t.Kind == Other || t.Kind > VarBinary:
		return fmt.Errorf("values cannot be converted to the type %s", t.Native)
	case t.hasLength() && t.Length != Max && (t.Length < 1 || t.Length > t.longest()):
		return fmt.Errorf("the length of %[1]s is 1 to %[2]d; for more, write %[1]s(MAX)", kindNames[t.Kind], t.longest())
	case t.Kind == Decimal && (t.Precision < 1 || t.Precision > maxPrecision):
		return fmt.Errorf("DECIMAL(p,s) holds 1 to %d digits; for more, use FLOAT or text", maxPrecision)
	case t.Kind == Decimal && (t.Scale < 0 || t.Scale > t.Precision):
		return fmt.Errorf("%s has more decimals than digits; the first number counts the digits on both sides of the point", t)
	case t.hasTimeScale() && (t.Scale < 0 || t.Scale > fullTimeScale):
		return fmt.Errorf("%s keeps 0 to %d digits of a second", kindNames[t.Kind], fullTimeScale)
	}
	return nil
}
