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
	if store.file == nil || store.free != budget || store.space.end != 0 {
		t.Errorf("after releasing all: file %v, %d bytes free in memory, %d used in the file", store.file, store.free, store.space.end)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
}

// Each commit begins before the last is released, so the file is never empty.
func TestTheFileHoldsOnlyTheCommitsInFlight(t *testing.T) {
	const commits, chunksEach, inFlight, largestChunk = 80, 20, 2, 3000
	random := rand.New(rand.NewPCG(2, 2))
	store := NewStore(0)
	defer store.Close()
	var encoder Encoder
	var open [][]Chunk
	for range commits {
		var chunks []Chunk
		for range chunksEach {
			encoder.Add(&providers.Row{Values: []schema.Value{{Valid: true, Text: strings.Repeat("x", 1000+random.IntN(largestChunk-1100))}}})
			chunk, err := encoder.Seal(store)
			if err != nil {
				t.Fatal(err)
			}
			chunks = append(chunks, chunk)
		}
		open = append(open, chunks)
		if len(open) == inFlight {
			store.Release(open[0])
			open = open[1:]
		}
	}
	info, err := store.file.Stat()
	if err != nil {
		t.Fatal(err)
	}
	if most := int64(inFlight * chunksEach * largestChunk); info.Size() > most {
		t.Errorf("the file has %d bytes, and the commits in flight at most %d", info.Size(), most)
	}
}

func TestLongTextsComeBack(t *testing.T) {
	long := func(letter string) schema.Value {
		return schema.Value{Valid: true, Text: strings.Repeat(letter, longText), Int: 7}
	}
	rows := []providers.Row{{ID: 1, Values: []schema.Value{long("a"), long("b")}}, {ID: 2, Values: []schema.Value{{}, long("c")}}}
	for _, budget := range []int{0, 4 * longText} {
		store := NewStore(budget)
		var encoder Encoder
		encoder.Add(&rows[0])
		encoder.Add(&rows[1])
		chunk, err := encoder.Seal(store)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := new(Decoder).Decode(store, chunk, 2); err != nil || !cmp.Equal(got, rows) {
			t.Errorf("budget %d: the rows differ; error %v", budget, err)
		}
		if err := store.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
