package rest

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/decant/decant/providers"
)

func TestEveryRecordArrivesOnceWhateverThePageSizes(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		total, usual := random.IntN(40), 1+random.IntN(5)
		sizes, faults := make([]int, total+1), make([]atomic.Int32, total+1)
		for offset := range sizes {
			if sizes[offset] = usual; random.IntN(8) == 0 {
				sizes[offset] = 1 + random.IntN(7)
			}
			faults[offset].Store(random.Int32N(8))
		}
		server := serve(t, func(w http.ResponseWriter, r seen) {
			switch offset := offsetOf(r); faults[offset].Swap(0) {
			case 1:
				respond(500, "")(w, r)
			case 2:
				respond(429, "")(w, r)
			case 3:
				cutOff(`{"data":[{"id":-1},`)(w, r)
			default:
				listing(total, sizes[offset])(w, r)
			}
		})
		l := paged(server.URL, byOffsetWithTotal())
		l.Retries, l.fetch.Pages, l.stream = 1, 1+random.IntN(6), random.IntN(4) == 0
		var pages [][]string
		l.receive = func(d providers.Document) error {
			pages = append(pages[:d.Response.Number-1], nil)
			for record, err := range d.Records() {
				if err != nil {
					return err
				}
				pages[len(pages)-1] = append(pages[len(pages)-1], record)
			}
			return nil
		}
		err := l.run(t).err
		var got []string
		for _, page := range pages {
			got = append(got, page...)
		}
		if err != nil || strings.Join(got, ",") != records(0, total) {
			t.Errorf("seed %d: got %s, %v; want %d records", seed, got, err, total)
		}
	}
}
