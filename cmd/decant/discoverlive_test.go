package main

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers/databasetest"
)

func TestDiscoverCouchDB(t *testing.T) {
	root := serverIn(t, "DECANT_TEST_COUCHDB_URL", "CouchDB").url
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		s := &liveAPI{T: t, root: root}
		name := "feed-" + strings.ToLower(rand.Text()[:8]) // a longer one would look like a key
		s.send("PUT", name, "")
		defer s.send("DELETE", name, "")
		var want []string
		for i := range 10 {
			s.send("PUT", fmt.Sprintf("%s/d%d", name, i), fmt.Sprintf(`{"n": %d}`, i))
			want = append(want, fmt.Sprintf("d%d|%[1]d", i))
		}
		s.draftAndApply(db, "feed", name+"/_changes?limit=4&include_docs=true")
		s.expect(db, "SELECT id, doc_n FROM feed", want)
	})
}

func TestDiscoverPrometheus(t *testing.T) {
	root := serverIn(t, "DECANT_TEST_PROMETHEUS_URL", "Prometheus").url
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		const start, steps = 1767225600, 5
		s := &liveAPI{T: t, root: root}
		var want []string
		for i := range int64(steps) {
			want = append(want, fmt.Sprintf("eighths|%s|%d", time.Unix(start+i, 0).UTC().Format(time.DateTime), start+i))
		}
		query := url.QueryEscape(`label_replace(vector(time() / 8), "unit", "eighths", "", "")`)
		s.draftAndApply(db, "series", fmt.Sprintf("api/v1/query_range?query=%s&start=%d&end=%d&step=1", query, start, start+steps-1))
		s.expect(db, "SELECT metric_unit, v.time, CAST(v.value * 8 AS BIGINT) FROM series JOIN series_values v ON series_row_index = row_index", want)
	})
}

// draftAndApply loads a path of the server into db, by a draft that nobody edits.
func (s *liveAPI) draftAndApply(db databasetest.Database, name, path string) {
	root, err := url.Parse(s.root)
	s.must(err)
	password, _ := root.User.Password()
	s.Setenv(strings.ToUpper(name)+"_USERNAME", root.User.Username())
	s.Setenv(strings.ToUpper(name)+"_PASSWORD", password)
	s.Setenv("DATABASE_URL", db.URL)

	dir := projectWith(s.T, `database "dw" { url = env("DATABASE_URL") }`)
	succeed(s.T, dir, "discover", "-out=draft.hcl", "-name="+name, s.root+"/"+path)
	succeed(s.T, dir, "apply", "-auto-approve", "-fail-on-warning")
}
