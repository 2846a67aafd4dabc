package main

import (
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"

	"github.com/decant/decant/examples/internal/shop"
)

// servePages renders a catalog into files in dir, and serves those. The API
// then takes next to no processor time from what is measured, and no memory.
func servePages(dir string, catalog shop.Catalog, compress bool) (*httptest.Server, error) {
	dir, err := os.MkdirTemp(dir, "pages-")
	if err != nil {
		return nil, err
	}
	name := func(page int) string { return filepath.Join(dir, strconv.Itoa(page)) }
	for page := 1; page <= catalog.Pages(); page++ {
		if err := render(name(page), catalog, page, compress); err != nil {
			return nil, err
		}
	}
	return httptest.NewServer(catalog.HandlerFor(func(w http.ResponseWriter, r *http.Request, page int) {
		if compress {
			w.Header().Set("Content-Encoding", "gzip")
		}
		http.ServeFile(w, r, name(page))
	})), nil
}

func render(path string, catalog shop.Catalog, page int, compress bool) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if !compress {
		return errors.Join(catalog.WritePage(file, page), file.Close())
	}
	packed := gzip.NewWriter(file)
	return errors.Join(catalog.WritePage(packed, page), packed.Close(), file.Close())
}
