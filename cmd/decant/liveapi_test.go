package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers/databasetest"
)

// TestCouchDB mirrors a real CouchDB with examples/couchdb.
func TestCouchDB(t *testing.T) {
	root := serverIn(t, "DECANT_TEST_COUCHDB_URL", "CouchDB").url
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		s := &liveAPI{T: t, root: root}
		name := "shop-" + strings.ToLower(rand.Text())
		s.send("PUT", name, "")
		defer s.send("DELETE", name, "")
		dir := s.example("couchdb", db)
		mirror := func() []couchOrder {
			succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning", "-var", "couch_database="+name, "-var", "page_size=4")
			return s.compareOrders(db, name)
		}
		mirror() // while nothing matches, the bookmark is "nil"

		for i := range 12 {
			s.send("POST", name, fmt.Sprintf(`{"type": "order", "customer": "O'Hare 😀 %d", "total": %[1]d.25}`, i))
			s.send("POST", name, `{"type": "note"}`)
		}
		orders := mirror()
		if len(orders) != 12 {
			t.Fatalf("CouchDB lists %d of 12 orders", len(orders))
		}

		s.send("DELETE", name+"/"+orders[0].ID+"?rev="+orders[0].Rev, "")
		s.send("PUT", name+"/"+orders[7].ID+"?rev="+orders[7].Rev, `{"type": "order", "customer": "Größe", "total": -9999999999.99}`)
		mirror()

		// While some documents match, the last page repeats its bookmark, which is an end by itself.
		config := filepath.Join(dir, "main.hcl")
		text, err := os.ReadFile(config)
		s.must(err)
		s.must(os.WriteFile(config, bytes.Replace(text, []byte(`["empty_page"]`), []byte("[]"), 1), 0o600))
		s.send("POST", name, `{"type": "order", "customer": "late", "total": 0}`)
		mirror()
	})
}

type couchOrder struct {
	ID             string `json:"_id"`
	Rev            string `json:"_rev"`
	Type, Customer string
	Total          float64
}

// compareOrders asks for all documents at once, and so depends on no selector or bookmark.
func (s *liveAPI) compareOrders(db databasetest.Database, name string) (orders []couchOrder) {
	s.Helper()
	var all struct{ Rows []struct{ Doc couchOrder } }
	s.must(json.Unmarshal(s.send("GET", name+"/_all_docs?include_docs=true", ""), &all))
	var want []string
	for _, row := range all.Rows {
		if o := row.Doc; o.Type == "order" {
			orders = append(orders, o)
			want = append(want, fmt.Sprintf("%s|%s|%s|%.2f", o.ID, o.Rev, o.Customer, o.Total))
		}
	}
	s.expect(db, "SELECT * FROM orders", want)
	return orders
}

// TestPrometheus keeps a range query of a real Prometheus with examples/prometheus.
func TestPrometheus(t *testing.T) {
	root := serverIn(t, "DECANT_TEST_PROMETHEUS_URL", "Prometheus").url
	// The first two series need no samples, and so reach back over several windows.
	const query = `label_replace(vector(time() / 8), "is", "eighths", "", "") or label_replace(vector(NaN), "is", "none", "", "") or up offset 10s`
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		s := &liveAPI{T: t, root: root}
		dir := s.example("prometheus", db)
		since := time.Now().UTC().Add(-5 * time.Hour).Truncate(time.Minute)
		load := func() {
			succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning", "-var", "query="+query, "-var", "since="+since.Format(time.RFC3339))
		}
		load()
		settled := time.Now().UTC().Add(-2 * time.Second).Truncate(time.Minute)
		load()

		// An instant query for each step is another way to the same values.
		var want []string
		for at := since; !at.After(settled); at = at.Add(time.Minute) {
			want = append(want, s.samplesAt(query, at)...)
		}
		if len(want) < 2*5*60 {
			t.Fatalf("Prometheus gives only %d samples", len(want))
		}
		s.expect(db, fmt.Sprintf("SELECT labels, at, CAST(value * 8 AS BIGINT) FROM samples WHERE at < '%s'", settled.Add(time.Second).Format(time.DateTime)), want)
	})
}

// samplesAt gives their values in eighths, which every database spells alike.
func (s *liveAPI) samplesAt(query string, at time.Time) (rows []string) {
	var answer struct {
		Data struct {
			Result []struct {
				Metric json.RawMessage
				Value  [2]json.RawMessage
			}
		}
	}
	s.must(json.Unmarshal(s.send("GET", fmt.Sprintf("api/v1/query?query=%s&time=%d", url.QueryEscape(query), at.Unix()), ""), &answer))
	for _, sample := range answer.Data.Result {
		eighths := "NULL"
		if value, err := json.Number(bytes.Trim(sample.Value[1], `"`)).Float64(); err == nil && !math.IsNaN(value) {
			eighths = fmt.Sprint(int64(value * 8))
		}
		rows = append(rows, fmt.Sprintf("%s|%s|%s", sample.Metric, at.Format(time.DateTime), eighths))
	}
	return rows
}

// liveAPI is a real server, whose root may hold a user and password.
type liveAPI struct {
	*testing.T
	root string
}

// example copies an example, gives it the server and db, and returns its folder.
func (s *liveAPI) example(name string, db databasetest.Database) string {
	dir := filepath.Join(s.TempDir(), "examples", name)
	s.must(os.CopyFS(dir, os.DirFS(filepath.Join(examplesDir, name))))

	root, err := url.Parse(s.root)
	s.must(err)
	password, _ := root.User.Password()
	s.Setenv("DECANT_VAR_user", root.User.Username())
	s.Setenv("DECANT_VAR_password", password)
	root.User = nil
	s.Setenv("DECANT_VAR_url", root.String())
	s.Setenv("DATABASE_URL", db.URL)
	return dir
}

// send returns the body of a successful response.
func (s *liveAPI) send(method, path, body string) []byte {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.root+"/"+path, strings.NewReader(body))
	s.must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	s.must(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		s.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer
}

func (s *liveAPI) expect(db databasetest.Database, query string, want []string) {
	s.Helper()
	got, err := (&story{database: db}).query(query)
	s.must(err)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		s.Fatalf("%s: got\n%swant\n%s", query, lines(got), lines(want))
	}
}

func (s *liveAPI) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}
