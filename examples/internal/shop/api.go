package shop

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
)

// Pages is how many pages the orders fill. No orders make one empty page.
func (c Catalog) Pages() int { return max(1, (c.Orders+c.PageSize-1)/c.PageSize) }

// WritePage writes the response for a page, counted from 1.
func (c Catalog) WritePage(w io.Writer, number int) error {
	page := struct {
		Data []Order `json:"data"`
		Next *string `json:"next"`
	}{Data: []Order{}}
	for id := (number-1)*c.PageSize + 1; id <= min(number*c.PageSize, c.Orders); id++ {
		page.Data = append(page.Data, c.Order(id))
	}
	if number < c.Pages() {
		page.Next = new(fmt.Sprintf("/orders?page=%d", number+1))
	}
	return json.NewEncoder(w).Encode(page)
}

// Handler serves GET /orders?page=N, rendering each page when it is asked for.
func (c Catalog) Handler() http.Handler { return c.HandlerFor(c.WritePage) }

// HandlerFor is Handler with pages that write supplies.
func (c Catalog) HandlerFor(write func(w io.Writer, number int) error) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/orders", http.StatusFound))
	mux.HandleFunc("GET /orders", func(w http.ResponseWriter, r *http.Request) {
		number := 1
		if text := r.URL.Query().Get("page"); text != "" {
			var err error
			if number, err = strconv.Atoi(text); err != nil || number < 1 || number > c.Pages() {
				http.Error(w, fmt.Sprintf("page must be a number from 1 to %d", c.Pages()), http.StatusBadRequest)
				return
			}
		}
		w.Header().Set("Content-Type", "application/json")
		if err := write(w, number); err != nil {
			log.Printf("shop: page %d: %v", number, err)
		}
	})
	return mux
}
