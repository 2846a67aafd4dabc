package rest

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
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

func FuzzSetMember(f *testing.F) {
	f.Add(`{"a":1.10,"v":{"x":[1]}}`, "v.after", "a\"b")
	f.Add(`{"@odata.skip":1,"\u0061":2}`, "a", "é")
	f.Add(`{"*":1,"":{}}`, ".#", "")
	f.Fuzz(func(t *testing.T, body, name, token string) {
		var before, after map[string]json.RawMessage
		if json.Unmarshal([]byte(body), &before) != nil || strings.ToValidUTF8(body+" "+name+" "+token, "") != body+" "+name+" "+token {
			t.Skip()
		}
		changed, err := setMember(gjson.Parse(body), name, schema.Raw{Kind: schema.Text, Text: token})
		if err != nil {
			t.Skip()
		}
		if err := json.Unmarshal([]byte(changed), &after); err != nil {
			t.Fatalf("%s: %v", changed, err)
		}
		key, _, nested := strings.Cut(name, ".")
		for other, value := range before {
			if other != key && other != name {
				equal(t, string(after[other]), string(value))
			}
		}
		if !nested {
			equal(t, string(after[key]), quoteJSON(token))
		}
	})
}
