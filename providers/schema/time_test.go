package schema

import (
	"strings"
	"testing"
)

func TestKnownSpellings(t *testing.T) {
	for _, in := range []string{
		"2026-12-24T10:00:00Z", "2026-12-24t10:00:00z", "2026-12-24 10:00", "2026-12-24T12:00:00+02:00", "2026-12-24T04:30:00.000-0530",
		"2026-12-24 12:00:00 +02", "20261224T100000Z", "2026/12/24 10:00:00", "24.12.2026, 10:00", "24 Dec 2026 10:00", "24-DEC-2026 10:00:00",
		"Thu, 24 Dec 2026 10:00:00 GMT", "Thu, 24 Dec 2026 05:00:00 EST", "Thu, 24 Dec 2026 11:00:00 +0100", "Thursday, December 24, 2026 10:00 am",
		"2026-12-24 12:00 PM GMT+2", "2026-12-24 10:00:00 UTC", "/Date(1798106400000)/", "/Date(1798106400000+0200)/",
	} {
		checkRaw(t, "DATETIME2", Spelling{}, text(in), "2026-12-24 10:00:00")
	}
	cases{
		"03/04/2026": "!format", "24-12-2026": "!format", "24.12.26": "!two digits", "1798106400": `!"unix"`, "99999999": `!"unix"`,
		"2026-02-29": "!no such day", "2024-02-29": "2024-02-29 00:00:00", "2026-13-01": "!no such day", "0000-00-00": "!no such day",
		"2026-12-24T24:00:00": "!no such time", "2026-12-24T23:59:60Z": "!no such time", "10:00": "!use TIME",
		"2026-12-24 10:00 IST": `!"IST"`, "2026-12": "!known spelling", "2026-12-241000": "!known spelling", "soon": "!known spelling",
		"2026-12-24T10:00:00.": "!known spelling", "2026-12-24T10:00:00Z1": "!known spelling", "2026-12-24 12:30 AM": "2026-12-24 00:30:00",
		"/Date(-1)/": "1969-12-31 23:59:59.999", "/Date(999999999999999999)/": "!out of range", "/Date(1": "!known spelling",
	}.check(t, "DATETIME2", Spelling{})
}

func TestTimeRangesAndRounding(t *testing.T) {
	const day, last = "2026-12-24 ", "9999-12-31 23:59:59"
	cases{
		day + "10:00:00.001": day + "10:00:00", day + "10:00:00.002": day + "10:00:00.003", day + "10:00:00.005": day + "10:00:00.007",
		day + "23:59:59.994": day + "23:59:59.993", day + "23:59:59.998": day + "23:59:59.997", day + "23:59:59.999": "2026-12-25 00:00:00",
		"1753-01-01": "1753-01-01 00:00:00", "1752-12-31 23:59:59": "!DATETIME2", "0001-01-01": "!1753", last + ".999": "!DATETIME2",
	}.check(t, "DATETIME", Spelling{})
	cases{
		"0001-01-01": "0001-01-01 00:00:00", "0001-01-01T00:00:00+01:00": "!out of range", last + "-01:00": "!out of range",
		day + "10:00:00.12345675": day + "10:00:00.1234568", day + "10:00:00.123456749999": day + "10:00:00.1234567",
	}.check(t, "DATETIME2", Spelling{})
	cases{day + "23:59:59.5": "2026-12-25 00:00:00", last + ".9999999": last}.check(t, "DATETIME2(0)", Spelling{})
	cases{
		day + "10:00:00+05:45": day + "10:00:00+05:45", day + "10:00": day + "10:00:00+00:00", day + "10:00-00:30": day + "10:00:00-00:30",
		day + "10:00+14:01": "!14 hours", "/Date(1798106400000+0200)/": day + "12:00:00+02:00", last + ".9999+01:00": last + ".999+01:00",
	}.check(t, "DATETIMEOFFSET(3)", Spelling{})
	cases{"2026-12-24T23:30:00-08:00": "2026-12-24", "20261224": "2026-12-24", "1.2.2026": "2026-02-01", "2026-12-24+02:00": "2026-12-24"}.check(t, "DATE", Spelling{})
	cases{
		"9:05": "09:05:00", "1:05:06.789 pm": "13:05:06.79", "23:59:59.999": "23:59:59.99", day + "10:00+02:00": "10:00:00",
		"2026-12-24": "!use DATE", "25:00": "!no such time",
	}.check(t, "TIME(2)", Spelling{})
}

func TestTimezone(t *testing.T) {
	berlin := Spelling{Zone: zone(t, "Europe/Berlin")}
	cases{
		"2026-07-01 12:00": "2026-07-01 10:00:00", "2026-07-01T12:00Z": "2026-07-01 12:00:00", "2026-01-01": "2025-12-31 23:00:00",
		"2026-03-29 02:30": "!Europe/Berlin skipped", "2026-03-29 03:00": "2026-03-29 01:00:00",
	}.check(t, "DATETIME2", berlin)
	cases{"2026-10-25 02:30": "2026-10-25 02:30:00+02:00", "2026-10-25 03:00": "2026-10-25 03:00:00+01:00"}.check(t, "DATETIMEOFFSET", berlin)
	cases{"2026-11-01 01:30": "2026-11-01 01:30:00-04:00"}.check(t, "DATETIMEOFFSET", Spelling{Zone: zone(t, "America/New_York")})
	cases{"2018-11-04": "2018-11-04 03:00:00"}.check(t, "DATETIME2", Spelling{Zone: zone(t, "America/Sao_Paulo")})
	cases{"2026-01-01": "2026-01-01", "/Date(1798066800000)/": "2026-12-24"}.check(t, "DATE", berlin)
}

func TestFormats(t *testing.T) {
	for format, cs := range map[string]cases{
		"unix": {
			"1798106400": "2026-12-24 10:00:00", "1798106400.1234567": "2026-12-24 10:00:00.1234567", "0": "1970-01-01 00:00:00",
			"-0.5": "1969-12-31 23:59:59.5", "1798106400000": "!unix_ms", "1e999999": "!unix_ms", "2026-12-24": "2026-12-24 00:00:00", "x": "!not a number",
		},
		"unix_ms": {"1798106400123": "2026-12-24 10:00:00.123", "1.7981064e12": "2026-12-24 10:00:00", "5": "1970-01-01 00:00:00.005", "1e18": "!out of range"},
		"%d/%m/%Y": {
			"03/04/2026": "2026-04-03 00:00:00", "3/4/2026": "2026-04-03 00:00:00", "31/02/2026": "!no such day", "31/04/2026": "!no such day",
			"03/04/26": "!does not match", "12/24/2026": `!"%d/%m/%Y"`, "2026-12-24T10:00:00Z": "2026-12-24 10:00:00",
		},
		"%m.%d.%Y":                {"03.04.2026": "2026-03-04 00:00:00", "24.12.2026": "!does not match"},
		"%d%m%Y":                  {"20261224": "!does not match"},
		"%-m/%-d/%y %I:%M %p":     {"3/1/26 1:05 PM": "2026-03-01 13:05:00"},
		"%d/%m/%Y %T.%f%z":        {"01/12/2026 12:00:00.1234567+02:00": "2026-12-01 10:00:00.1234567", "01/12/2026 12:00:00.5Z": "2026-12-01 12:00:00.5"},
		"%a %b %d %H:%M:%S %Z %Y": {"Thu Dec 24 02:00:00 PST 2026": "2026-12-24 10:00:00", "Thu Dec 24 02:00:00 IST 2026": `!"IST"`},
	} {
		cs.check(t, "DATETIME2", Spelling{Format: format})
	}
	cases{"10h30": "10:30:00"}.check(t, "TIME", Spelling{Format: "%Hh%M"})
	cases{"01/07/2026 12": "2026-07-01 10:00:00"}.check(t, "DATETIME2", Spelling{Format: "%d/%m/%Y %H", Zone: zone(t, "Europe/Berlin")})
}

func TestUnreadableSpellings(t *testing.T) {
	for want, s := range map[string]Spelling{
		"strftime": {Format: "dd/MM/yyyy"}, `"%Q"`: {Format: "%Y %Q"}, "%m is the month": {Format: "%Y-%M-%d"},
		"without %p": {Format: "%F %I:%M"}, "no year": {Format: "%d/%m"}, "decimal_separator": {DecimalSeparator: ";"},
	} {
		if _, err := NewConverter(Type{Kind: Date}, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", s, err, want)
		}
	}
}
