package main

import (
	"bufio"
	"context"
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/examples/internal/shop"
	"github.com/decant/decant/providers/databasetest"
)

func TestDemoShowsRowsAndKeepsServing(t *testing.T) {
	own := filepath.Join(t.TempDir(), "own.db")
	t.Setenv("DATABASE_URL", "sqlite:"+own)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(ctx, writer, 0, true)
		writer.Close()
	}()

	var output strings.Builder
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if url := regexp.MustCompile(`decant discover .* (\S+)$`).FindStringSubmatch(lines.Text()); url != nil {
			wantStatus(t, url[1]+"?page=3", http.StatusOK)
			wantStatus(t, url[1]+"?page=4", http.StatusBadRequest)
			stop()
		}
	}
	if err := <-done; err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
	first := shop.Sample.Order(1)
	for _, want := range []string{"DECIMAL(18,2)", first.Customer.Name, first.Total.String(), first.Items[0].SKU} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &output)
		}
	}
	if _, err := os.Stat(own); err == nil {
		t.Error("the demo used the database of the user's environment")
	}
}

func wantStatus(t *testing.T, url string, want int) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("GET %s: %s, want %d", url, response.Status, want)
	}
}

func TestShopOnEveryDatabase(t *testing.T) {
	built, err := binary.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		server := httptest.NewServer(shop.Sample.Handler())
		defer server.Close()
		decant := built.In(t.TempDir(), "DECANT_VAR_api="+server.URL, "DATABASE_URL="+db.URL)
		if err := os.CopyFS(decant.Dir, os.DirFS(filepath.Join("..", "shop"))); err != nil {
			t.Fatal(err)
		}
		for _, args := range [][]string{{"apply", "-auto-approve"}, {"plan", "-detailed-exitcode"}, {"apply", "-auto-approve"}} {
			if _, err := decant.Run(t.Context(), args...); err != nil {
				t.Fatal(err)
			}
			if err := shop.Sample.Check(t.Context(), db.DB); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// The README's walk-through: from a URL to typed tables, with no editing.
func TestDiscoveredShopAppliesUnedited(t *testing.T) {
	built, err := binary.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(shop.Sample.Handler())
	defer server.Close()
	decant := built.In(t.TempDir())
	for _, args := range [][]string{
		{"discover", "-out=shop.hcl", server.URL + "/orders"},
		{"fmt", "-check"},
		{"apply", "-auto-approve"},
		{"plan", "-detailed-exitcode"},
	} {
		if _, err := decant.Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(decant.Dir, "decant.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := shop.Sample.Check(t.Context(), db); err != nil {
		t.Error(err)
	}
}
