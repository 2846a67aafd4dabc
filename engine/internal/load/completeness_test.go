package load

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const firstPage = `{"data": [{"id": 1, "at": "2020-01-01"}], "next": "?page=2", "total": 3, "more": true}`

// Each sign comes on the second page, when the first has given the load something to lose.
func TestEachSignAgainstWhatIsAtStake(t *testing.T) {
	const byLink = `pagination "next_link" { path = "$.next" }`
	signs := []struct {
		name, paging string
		status       int
		page         string
		says         string
		failsFor     string // the stakes that fail when on_incomplete is unset
	}{
		{
			name: "no way on", status: http.StatusOK, page: `{"data": [], "more": true}`, says: "cannot be asked for",
			paging:   "pagination \"next_link\" {\npath = \"$.next\"\nstop_when {\npath = \"$.more\"\nequals = false\n}\n}",
			failsFor: "replace keyed-cursor keyless-cursor",
		},
		{
			name: "not ready", paging: byLink, status: http.StatusAccepted, page: `{"data": []}`, says: "status 202",
			failsFor: "replace keyed-cursor keyless-cursor",
		},
		{
			name: "error beside null", paging: byLink, status: http.StatusOK, page: `{"data": null, "errors": ["late"]}`, says: `"late"`,
			failsFor: "replace keyless-cursor",
		},
		{
			name: "short of the total", paging: `pagination "offset" { total_path = "$.total" }`, status: http.StatusOK,
			page: `{"data": [], "total": 3}`, says: "only 1 came",
		},
	}
	const cursor = "\nquery = { since = cursor.value }\ncursor { path = \"at\" }"
	stakes := []struct{ name, source, table string }{
		{"append", "", ""},
		{"replace", "", `mode = "replace"`},
		{"keyed-cursor", cursor, `key = ["id"]`},
		{"keyless-cursor", cursor, ""},
	}
	for _, sign := range signs {
		api := func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("page") == "" && strings.Trim(r.FormValue("offset"), "0") == "" {
				fmt.Fprint(w, firstPage)
				return
			}
			w.WriteHeader(sign.status)
			fmt.Fprint(w, sign.page)
		}
		for _, stake := range stakes {
			for _, setting := range []string{"null", `"fail"`, `"warn"`} {
				t.Run(sign.name+"/"+stake.name+"/"+setting, func(t *testing.T) {
					p := newProject(t, api, sign.paging+"\non_incomplete = "+setting+stake.source, stake.table)
					_, err := p.direct.DB.Exec("INSERT INTO items (id) VALUES (9)")
					p.must(err)

					warnings, err := p.load()

					fails := setting == `"fail"` || setting == "null" && strings.Contains(sign.failsFor, stake.name)
					said, want := warnings, "1 9"
					if fails {
						said, want = fmt.Sprint(err), "9"
					} else if stake.name == "replace" {
						want = "1"
					}
					if (err != nil) != fails || !strings.Contains(said, sign.says) {
						t.Errorf("error %v and warnings %q; want failure %t, saying %s", err, warnings, fails, sign.says)
					}
					if p.ids() != want {
						t.Errorf("the table has %q, want %q", p.ids(), want)
					}
					isHeld := sign.name == "error beside null" && setting != `"warn"`
					if moves := stake.source != "" && !fails && !isHeld; moves != (len(p.checkpoints) > 0) {
						t.Errorf("the checkpoints are %v; want the cursor to move: %t", p.checkpoints, moves)
					}
				})
			}
		}
	}
}

func TestADetailWithoutItsOptionalFieldIsStillARow(t *testing.T) {
	api := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data": [{"name": "no id"}]}`) }
	p := newProject(t, api, `for_each = ["a"]`, "")
	_, err := p.load()
	p.must(err)
	if p.ids() != "NULL" {
		t.Errorf("the table has %q", p.ids())
	}
}
