package load

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestWhichAnswersMayReplaceATable(t *testing.T) {
	const (
		name   = `column "name" {}` + "\n"
		status = `column "status" {}` + "\n"
		raw    = `column "raw" { path = "@" }` + "\n"
		errors = `column "error" {}` + "\n"
		kept   = "9"
	)
	for _, c := range []struct {
		what, columns string
		status        int
		body, want    string
		says          string // in the error, or else in a warning
	}{
		{"202 beside a raw column", name + raw, 202, `{"data": {}, "x": 1}`, kept, "status 202 came"},
		{"202 that shares a field", name + status, 202, `{"data": {"status": "processing"}}`, kept, "status 202 came"},
		{"202 that is a job's receipt", name + status, 202, `{"data": {"id": 991, "status": "queued"}}`, kept, "status 202 came"},
		{"202 with one real record", name + status, 202, `{"data": {"id": 1, "name": "a", "status": "paid"}}`, "1", ""},
		{"an error beside a raw column", name + raw, 200, `{"data": {"error": "quota"}}`, kept, "in place of records"},
		{"an error that shares a field", name, 200, `{"data": {"error": "quota", "id": 7}}`, kept, "in place of records"},
		{"an error, for a table with such a column", name + errors, 200, `{"data": {"error": "quota"}}`, kept, "in place of records"},
		{"records that have errors", name + errors, 200, `{"data": [{"id": 1, "name": "a", "error": "bounced"}]}`, "1", ""},
		{"an error among the records", name, 200, `{"data": [{"id": 1, "name": "a"}, {"error": "timeout"}]}`, kept, "in place of a record"},
		{"a null record beside errors", name, 200, `{"data": [{"id": 1, "name": "a"}, null], "errors": ["late"]}`, kept, "beside its records"},
		{"whole records beside errors", name, 200, `{"data": [{"id": 1, "name": "a"}], "errors": ["late"]}`, "1", "beside its records"},
		{"no records beside an error", name, 200, `{"data": [], "error": "quota"}`, kept, "beside its records"},
		{"an error that says all is well", name, 200, `{"data": [{"id": 1, "name": "a"}], "error": {"code": "ok", "message": ""}}`, "1", ""},
		{"records without the one column", "", 200, `{"data": [{"key": 1}]}`, kept, "no record has any path"},
	} {
		t.Run(c.what, func(t *testing.T) {
			api := func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}
			p := newProject(t, api, "", "mode = \"replace\"\n"+c.columns)
			_, err := p.direct.DB.Exec("INSERT INTO items (id) VALUES (9)")
			p.must(err)

			warnings, err := p.load()

			if got := p.ids(); got != c.want || (err != nil) != (c.want == kept) {
				t.Errorf("the table has %q, want %q; error %v", got, c.want, err)
			}
			said := warnings
			if err != nil {
				said = err.Error()
			}
			if !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("it says %q, want %q", said, c.says)
			}
			if err != nil && warnings != "" {
				t.Errorf("beside the error it warns %q", warnings)
			}
		})
	}
}

func TestALastPageThatSaysNoMoreRecordsEndsTheListing(t *testing.T) {
	api := func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "1" {
			fmt.Fprint(w, `{"data": [{"id": 1, "at": "2020-01-01"}]}`)
			return
		}
		fmt.Fprint(w, `{"data": [], "error": "No more records"}`)
	}
	for table, cursor := range map[string]string{`mode = "replace"`: "", "": "query = { since = cursor.value }\ncursor { path = \"at\" }"} {
		p := newProject(t, api, "pagination \"page\" {}\n"+cursor, table)
		_, err := p.load()
		p.must(err)
		if p.ids() != "1" || (len(p.checkpoints) > 0) != (cursor != "") {
			t.Errorf("the table has %q, and the checkpoints are %v", p.ids(), p.checkpoints)
		}
	}
}

func TestARejectOfAnAttemptThatBrokeOffIsForgotten(t *testing.T) {
	var requests atomic.Int64
	p := newProject(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 { // so many that they are handed over before the end
			fmt.Fprint(w, `{"data": [`+strings.Repeat(`{"id": "bad"}, `, 5000))
			return
		}
		fmt.Fprint(w, `{"data": [{"id": 1}]}`)
	}, `
  stream = true
  query  = { n = each.n }
  control {
    query   = "SELECT 1 AS n, 1 AS version"
    key     = ["n"]
    changed = "version"
  }`, `mode = "merge"
  key = ["id"]
  on_bad_row = "reject"`)
	_, err := p.direct.DB.Exec("CREATE TABLE items_rejects (run_id, rejected_at, table_name, column_name, reason, request, record)")
	p.must(err)
	for range 2 {
		_, err := p.load()
		p.must(err)
	}
	if p.ids() != "1" || requests.Load() != 2 {
		t.Errorf("%d requests stored %q, and the second load should make none", requests.Load(), p.ids())
	}
}
