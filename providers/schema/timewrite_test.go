package schema

import (
	"testing"
	"time"
)

// A cursor is stored as Write spells it, and read by a Converter on the next run.
func TestWhatIsWrittenIsReadBack(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	at := time.Date(2026, time.March, 4, 0, 0, 0, 0, zone)
	for _, c := range []struct{ format, example, want string }{
		{"unix", "", "1772575200"},
		{"unix_ms", "", "1772575200000"},
		{"unix_us", "", "1772575200000000"},
		{"unix_ns", "", "1772575200000000000"},
		{"excel", "", "46085"},
		{"%d/%m/%Y", "", "04/03/2026"},
		{"", "2020-01-02T03:04:05Z", "2026-03-03T22:00:00Z"},
		{"", "2020-01-02 03:04:05.678-0500", "2026-03-03 17:00:00.000-0500"},
		{"", "2020-01-02T03:04+01:00", "2026-03-03T23:00+01:00"},
		{"", "2020-01-02T03:04:05", "2026-03-04T00:00:00"},
		{"", "2020-01-02", "2026-03-04"},
		{"", "24.12.2020", "04.03.2026"},
		{"", "24.12.2020 03:04:05", "04.03.2026 00:00:00"},
		{"", "2020/01/02", "2026/03/04"},
		{"", "2020/01/02 03:04:05", "2026/03/04 00:00:00"},
		{"", "24 Dec 2020", "4 Mar 2026"},
		{"", "Thu, 02 Jan 2020 03:04:05 GMT", "Tue, 03 Mar 2026 22:00:00 GMT"},
		{"", "/Date(1)/", "/Date(1772575200000)/"},
		{"", "Dec 24, 2020", "2026-03-03T22:00:00Z"},
	} {
		spelling := Spelling{Format: c.format, Zone: zone}
		converter, err := NewConverter(Type{Kind: DateTime2}, spelling)
		if err != nil {
			t.Fatal(err)
		}
		written := spelling.Write(at, c.example)
		back, err := converter.Convert(written)
		if written.Text != c.want || err != nil || !back.Time().Equal(at) {
			t.Errorf("%+v: wrote %q, and read %v, %v", c, written.Text, back.Time(), err)
		}
	}
}
