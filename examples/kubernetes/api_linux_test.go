package kubernetes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
)

const (
	shops    = 40
	pageSize = 5
	token    = "a-token-for-the-shops"
)

// shopAPI has the same number of sales in every shop.
type shopAPI struct {
	url       string
	sales     atomic.Int64
	release   chan struct{} // until it is closed, a shop of the second half gives only its first page
	held      atomic.Int64
	fromStart [shops]atomic.Int64 // requests for a shop's very first sales
}

func newShopAPI(t *testing.T) *shopAPI {
	api := &shopAPI{release: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /shops/{shop}/sales", api.listSales)
	mux.HandleFunc("GET /currencies", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"code": "EUR"}, {"code": "JPY"}]`) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}

type sale struct {
	Number int         `json:"number"`
	Amount json.Number `json:"amount"`
}

func saleOf(shop, number int) sale {
	return sale{number, json.Number(fmt.Sprintf("%d.%02d", shop, number))}
}

func (a *shopAPI) listSales(w http.ResponseWriter, r *http.Request) {
	shop, badShop := strconv.Atoi(r.PathValue("shop"))
	after, badCursor := strconv.Atoi(r.FormValue("after"))
	if badShop != nil || badCursor != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if after == 0 {
		a.fromStart[shop].Add(1)
	} else if shop >= shops/2 {
		a.held.Add(1)
		select {
		case <-a.release:
		case <-r.Context().Done():
			return
		}
	}
	page := struct {
		Sales []sale `json:"sales"`
		Next  string `json:"next,omitempty"`
	}{Sales: []sale{}}
	all := int(a.sales.Load())
	last := min(after+pageSize, all)
	for number := after + 1; number <= last; number++ {
		page.Sales = append(page.Sales, saleOf(shop, number))
	}
	if last < all {
		page.Next = fmt.Sprintf("%s?after=%d", r.URL.Path, last)
	}
	_ = json.NewEncoder(w).Encode(page) // the shard may have been killed
}

// rows spells the sales of the first count shops, in order.
func (a *shopAPI) rows(count int) (rows []string) {
	for shop := range count {
		for number := range int(a.sales.Load()) {
			s := saleOf(shop, number+1)
			rows = append(rows, fmt.Sprintf("%d %d %s", shop, s.Number, s.Amount))
		}
	}
	return rows
}
