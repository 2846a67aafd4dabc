package spool

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

var awkwardValues = []schema.Value{
	{}, {Valid: true}, {Valid: true, Int: math.MinInt64}, {Valid: true, Int: math.MaxInt64, Offset: -840},
	{Valid: true, Int: 1, Offset: 330}, {Valid: true, Text: "\x00\xff서울😀"}, {Valid: true, Text: strings.Repeat("x", 300)},
}

func TestRowsComeBackFromMemoryAndFile(t *testing.T) {
	const width, budget = 3, 4 << 10
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
	random := rand.New(rand.NewPCG(1, 1))
	store := NewStore(budget)
	var encoder Encoder
	var decoder Decoder
	var chunks []Chunk
	var batches [][]providers.Row
	for range 200 {
		rows := make([]providers.Row, 1+random.IntN(9))
		for i := range rows {
			rows[i] = providers.Row{ID: random.Int64(), Parent: random.Int64N(200), Delete: random.IntN(2) == 0}
			for range width {
				rows[i].Values = append(rows[i].Values, awkwardValues[random.IntN(len(awkwardValues))])
			}
			encoder.Add(&rows[i])
		}
		chunk, err := encoder.Seal(store)
		if err != nil {
			t.Fatal(err)
		}
		chunks, batches = append(chunks, chunk), append(batches, rows)
		for i := range chunks {
			got, err := decoder.Decode(store, chunks[i], width)
			if err != nil || !cmp.Equal(batches[i], got) {
				t.Fatalf("error %v\n%s", err, cmp.Diff(batches[i], got))
			}
		}
		if random.IntN(8) == 0 {
			done := 1 + random.IntN(len(chunks))
			store.Release(chunks[:done])
			chunks, batches = chunks[done:], batches[done:]
		}
	}
	store.Release(chunks)
	if store.file == nil || store.free != budget || store.end != 0 {
		t.Errorf("after releasing all: file %v, %d bytes free in memory, %d used in the file", store.file, store.free, store.end)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
}
