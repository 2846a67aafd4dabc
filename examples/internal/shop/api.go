package shop

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// Pages is how many pages the orders fill. No orders make one empty page.
func (c Catalog) Pages() int { return max(1, (c.Orders+c.PageSize-1)/c.PageSize) }

// WritePage writes the response for a page, counted from 1, in flat memory.
// The link to the next page comes after the records.
func (c Catalog) WritePage(w io.Writer, number int) error {
	out := bufio.NewWriter(w) // keeps its first error for Flush
	fmt.Fprint(out, `{"data":[`)
	separator := "\n"
	for id := (number-1)*c.PageSize + 1; id <= min(number*c.PageSize, c.Orders); id++ {
		order, err := json.Marshal(c.Order(id))
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", separator, order)
		separator = ",\n"
	}
	next := "null"
	if number < c.Pages() {
		next = fmt.Sprintf(`"/orders?page=%d"`, number+1)
	}
	fmt.Fprintf(out, "\n],\"next\":%s}\n", next)
	return out.Flush()
}

// Handler serves GET /orders?page=N, rendering each page when it is asked for.
func (c Catalog) Handler() http.Handler {
	return c.HandlerFor(func(w http.ResponseWriter, _ *http.Request, page int) {
		_ = c.WritePage(w, page) // fails only when the client has left
	})
}

// HandlerFor is Handler with pages that serve supplies.
func (c Catalog) HandlerFor(serve func(w http.ResponseWriter, r *http.Request, page int)) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/orders", http.StatusFound))
	mux.HandleFunc("GET /orders", func(w http.ResponseWriter, r *http.Request) {
		number, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("page"), "1"))
		if err != nil || number < 1 || number > c.Pages() {
			http.Error(w, fmt.Sprintf("page must be a number from 1 to %d", c.Pages()), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		serve(w, r, number)
	})
	return mux
}
