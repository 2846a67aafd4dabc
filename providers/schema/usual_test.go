package schema

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// The short ways must agree with the general rules on the usual spellings, and on all that is near them.
func TestUsualAgreesWithGeneral(t *testing.T) {
	const damage = "0123456789-+:.,TZ aAfg/`\x00\x7f\x80\xb0\xe1"
	chance := rand.New(rand.NewPCG(1, 2))
	damaged := func(text string) string {
		for range chance.IntN(3) {
			at := chance.IntN(len(text))
			text = text[:at] + damage[chance.IntN(len(damage)):][:1] + text[at+chance.IntN(2):]
		}
		return text
	}
	for i, c := range []struct {
		typ  Type
		text string
	}{
		{Type{Kind: NVarChar, Length: 7}, "Zürich"}, {Type{Kind: VarChar, Length: Max}, "more than sixteen bytes"},
		{Type{Kind: TinyInt}, "255"}, {Type{Kind: BigInt}, "922337203685477580"}, {Type{Kind: Decimal, Precision: 5, Scale: 2}, "-120.50"},
		{Type{Kind: Bit}, "true"}, {Type{Kind: Bit}, "false"}, {Type{Kind: UniqueIdentifier}, "6f9619ff-8b86-d011-b42d-00c04fc964fa"},
		{Type{Kind: DateTime2, Scale: 7}, "2026-02-28 10:15:00"}, {Type{Kind: DateTime2, Scale: 7}, "2026-02-28T10:15:00"},
		{Type{Kind: DateTimeOffset, Scale: 7}, "9999-12-30T23:59:59.9999999-13:30"}, {Type{Kind: DateTimeOffset, Scale: 7}, "0001-01-02T00:00:00.25+14:00"},
		{Type{Kind: DateTime2, Scale: 2}, "2026-02-28T10:15:00.25Z"}, {Type{Kind: Money}, "-92233720368547.5808"},
	} {
		converter, err := NewConverter(c.typ, Spelling{Zone: []*time.Location{time.UTC, time.FixedZone("", 3600)}[i%2]})
		if err != nil {
			t.Fatal(err)
		}
		for range 20_000 {
			raw := Raw{Kind: Text, Text: damaged(c.text)}
			got, err := converter.Exact().Convert(raw)
			if want, wantErr := converter.Exact().general(raw); got != want || (err == nil) != (wantErr == nil) {
				t.Fatalf("%s, %q: got %+v, %v; want %+v, %v", c.typ, raw.Text, got, err, want, wantErr)
			}
		}
	}
	layouts := []string{time.DateOnly, time.DateTime, time.RFC3339, time.RFC3339Nano}
	for range 100_000 {
		zone := time.FixedZone("", (chance.IntN(57)-28)*1800)
		at := time.Unix(secondsPerDay+chance.Int64N(endOfSeconds-2*secondsPerDay)-secondsUntil1970, chance.Int64N(1e9))
		sound := at.In(zone).Format(layouts[chance.IntN(len(layouts))])
		text := damaged(sound)
		var got moment
		ok := got.readISO(text)
		if want, err := readSpelled(text); ok && (got != want || err != nil) || !ok && text == sound && !strings.Contains(text, "-02-29") {
			t.Fatalf("%q: got %+v, %v; want %+v, %v", text, got, ok, want, err)
		}
	}
}
