package rest

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/providers"
)

func firstIDs(t *testing.T, o *outcome) []string {
	t.Helper()
	var ids []string
	for _, d := range o.documents {
		id, err := d.Lookup(jsonPath("$.data[0].id"))
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id.Text)
	}
	return ids
}

func TestPagesAreFetchedTogetherAndDeliveredInOrder(t *testing.T) {
	var mu sync.Mutex
	var active, most int
	lastOfWave := make(chan struct{})
	server := serve(t, func(w http.ResponseWriter, r seen) {
		mu.Lock()
		active++
		most = max(most, active)
		mu.Unlock()
		if r.number == 4 {
			close(lastOfWave)
		} else if r.number > 1 {
			select {
			case <-lastOfWave:
			case <-time.After(5 * time.Second):
			}
		}
		mu.Lock()
		active--
		mu.Unlock()
		listing(13, 2)(w, r)
	})
	l := paged(server.URL, byOffsetWithTotal())
	l.fetch.Pages = 3
	o := l.run(t).loaded(t, 2, 2, 2, 2, 2, 2, 1)
	same(t, firstIDs(t, o), "0", "2", "4", "6", "8", "10", "12")
	equal(t, most, 3)
	equal(t, server.count(), 7)
}

func TestPageOfAnotherSizeEndsFetchingAhead(t *testing.T) {
	for size, want := range map[int][]string{2: {"0", "3", "5", "8", "11"}, 4: {"0", "3", "7", "10"}} {
		server := serve(t, func(w http.ResponseWriter, r seen) {
			if offsetOf(r) == 3 {
				listing(12, size)(w, r)
			} else {
				listing(12, 3)(w, r)
			}
		})
		l := paged(server.URL, byOffsetWithTotal())
		l.fetch.Pages = 4
		o := l.run(t)
		equal(t, o.err, nil)
		same(t, firstIDs(t, o), want...)
	}
}

func TestFetchingAheadFollowsAGrowingTotal(t *testing.T) {
	l := paged(serve(t, inTurn(listing(4, 2), listing(8, 2))).URL, byOffsetWithTotal())
	l.fetch.Pages = 8
	same(t, firstIDs(t, l.run(t).loaded(t, 2, 2, 2, 2)), "0", "2", "4", "6")
}

func TestFetchingAheadStopsAtTheFirstFailure(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r seen) {
		switch offset := offsetOf(r); {
		case offset == 4:
			respond(400, "")(w, r)
		case offset > 4:
			stall(w, r)
		default:
			listing(20, 2)(w, r)
		}
	})
	l := paged(server.URL, byOffsetWithTotal())
	l.fetch.Pages = 5
	same(t, l.run(t).failed(t, "page 3: status 400").counts, 2, 2)

	enough := errors.New("enough")
	before := server.count()
	l.url = server.URL + "/again"
	l.receive = func(providers.Document) error { return enough }
	equal(t, errors.Is(l.run(t).err, enough), true)
	paths := server.each(func(r seen) string { return r.URL.Path })[before:]
	same(t, slices.DeleteFunc(paths, func(p string) bool { return p != "/again" }), "/again")
}
