package load

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func TestPackedControlRowsKeepTheirFields(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		piece := []string{"a", "\x00", "\xff", "é"}[random.IntN(4)]
		return strings.Repeat(piece, []int{0, 1, 127, 128, 20_000}[random.IntN(5)])
	}
	rows := make([][]providers.Field, 200)
	for i := range rows {
		for range random.IntN(12) {
			kind := schema.RawKind(random.IntN(int(schema.Nested) + 1))
			rows[i] = append(rows[i], providers.Field{Name: text(), Value: schema.Raw{Kind: kind, Text: text()}})
		}
	}
	packed := pack(rows)
	for i, want := range rows {
		if got := packed[i].Fields(); !slices.Equal(got, want) {
			t.Fatalf("row %d has the fields %.20v, want %.20v", i, got, want)
		}
	}
}
