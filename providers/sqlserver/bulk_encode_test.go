package sqlserver

import (
	"bytes"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func TestAChunkIsIntactWhileTheNextIsEncoded(t *testing.T) {
	const letters = chunkBytes / 4 // two rows fill a chunk
	var rows []providers.Row
	for _, letter := range "abcde" {
		rows = append(rows, providers.Row{Values: []schema.Value{{Text: strings.Repeat(string(letter), letters), Valid: true}}})
	}
	encoder := newRowEncoder([]schema.Column{{Type: schema.Type{Kind: schema.NVarChar, Length: schema.Max}}})
	letter := byte('a')
	sending, taken := encoder.encode(rows)
	for len(sending) > 0 {
		if taken > 2 {
			t.Fatalf("a chunk has %d long rows", taken)
		}
		var next []any
		rows = rows[taken:]
		next, taken = encoder.encode(rows)
		for _, value := range sending {
			if !bytes.Equal(value.([]byte), bytes.Repeat([]byte{letter, 0}, letters)) {
				t.Fatalf("the row of %c was overwritten", letter)
			}
			letter++
		}
		sending = next
	}
	if letter != 'f' {
		t.Errorf("the rows end before %c", letter)
	}
}
