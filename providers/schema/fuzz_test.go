package schema

import "testing"

// FuzzConvert requires of whatever converts that its stored spelling converts to the same value.
func FuzzConvert(f *testing.F) {
	for _, seed := range []string{"-1.25e1", "1.234,5", "Thu, 24 Dec 2026 10:00:00 GMT", "9999-12-31T23:59:59.99999999+14:00", "/Date(0-0100)/", "1:02 PM", "AAEC"} {
		f.Add(seed, "")
	}
	for _, raw := range commonValues {
		f.Add(raw.Text, "unix")
	}
	f.Add("01/12/2026 12:00:00.1234567 +02:00", "%d/%m/%Y %T.%f %z")
	var plain []*Converter
	for _, typ := range []string{
		"NVARCHAR(9)", "VARCHAR(9)", "TINYINT", "BIGINT", "DECIMAL(38,0)", "DECIMAL(38,38)", "DECIMAL(5,2)", "MONEY", "FLOAT", "BIT",
		"DATE", "TIME(0)", "DATETIME", "DATETIME2", "DATETIMEOFFSET(2)", "UNIQUEIDENTIFIER", "VARBINARY(9)",
	} {
		plain = append(plain, converter(f, typ, Spelling{}))
	}
	spelling := Spelling{Zone: zone(f, "Europe/Berlin"), DecimalSeparator: ","}
	f.Fuzz(func(t *testing.T, in, format string) {
		spelling.Format = format
		for _, p := range plain {
			spelled, err := NewConverter(p.typ, spelling)
			if err != nil {
				spelled = p
			}
			for _, c := range []*Converter{p, spelled} {
				v, err := c.Convert(text(in))
				if err != nil || !v.Valid {
					continue
				}
				if again, err := p.Convert(text(v.Format(p.typ))); err != nil || again != v {
					t.Errorf("%s: %+v is spelled %q, which gives %+v, %v", p.typ, v, v.Format(p.typ), again, err)
				}
			}
		}
	})
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{"nvarchar(max)", "[dec] (38, 38)", "time(0)", "double precision"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, in string) {
		typ, err := ParseType(in)
		if err != nil {
			return
		}
		if again, err := ParseType(typ.String()); err != nil || again != typ {
			t.Errorf("%s reads back as %v, %v", typ, again, err)
		}
	})
}
