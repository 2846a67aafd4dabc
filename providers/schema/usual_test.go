package schema

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// The short ways must take the usual spellings, and agree with the general rules on whatever else they take.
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
	for _, c := range []struct {
		typ  Type
		text string
	}{
		{Type{Kind: NVarChar, Length: 7}, "shipped"}, {Type{Kind: VarChar, Length: Max}, "more than sixteen bytes"},
		{Type{Kind: TinyInt}, "255"}, {Type{Kind: BigInt}, "922337203685477580"}, {Type{Kind: Decimal, Precision: 5, Scale: 2}, "-120.50"},
		{Type{Kind: Bit}, "true"}, {Type{Kind: Bit}, "false"}, {Type{Kind: UniqueIdentifier}, "6f9619ff-8b86-d011-b42d-00c04fc964fa"},
	} {
		converter := &Converter{typ: c.typ, exact: true}
		for range 20_000 {
			raw := Raw{Kind: Text, Text: damaged(c.text)}
			got, ok := converter.usual(raw)
			if want, err := converter.general(raw); ok && (got != want || err != nil) || !ok && raw.Text == c.text {
				t.Fatalf("%s, %q: got %+v, %v; want %+v, %v", c.typ, raw.Text, got, ok, want, err)
			}
		}
	}
	layouts := []string{time.DateOnly, time.DateTime, time.RFC3339, time.RFC3339Nano}
	for range 100_000 {
		zone := time.FixedZone("", (chance.IntN(57)-28)*1800)
		at := time.Unix(secondsPerDay+chance.Int64N(endOfSeconds-2*secondsPerDay)-secondsUntil1970, chance.Int64N(1e9))
		sound := at.In(zone).Format(layouts[chance.IntN(len(layouts))])
		text := damaged(sound)
		got, ok := readISO(text)
		if want, err := readSpelled(text); ok && (got != want || err != nil) || !ok && text == sound && !strings.Contains(text, "-02-29") {
			t.Fatalf("%q: got %+v, %v; want %+v, %v", text, got, ok, want, err)
		}
	}
}
