package gitea

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/databasetest"
)

// TestADraftFromTheSwaggerDocumentAppliesUnedited then lets the lists outgrow the sample, and follows the changes.
func TestADraftFromTheSwaggerDocumentAppliesUnedited(t *testing.T) {
	newServer(t) // to skip before building
	built, err := binary.Build(t.Context(), t.TempDir())
	must(t, err)
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		s := newServer(t)
		people, org := &life{server: s, random: rand.New(rand.NewPCG(17, 5))}, "/orgs/"+s.organisation
		for range 3 {
			people.createRepository()
		}
		people.day(1, s.read())
		s.send("PATCH "+s.read().issues[0].path(), fields{"state": "closed"}) // which Gitea lists only on request
		s.send("POST "+org+"/labels", fields{"name": "only", "color": "#00aabb"})

		m := &mirror{T: t, db: db, decant: built.In(t.TempDir(), "DATABASE_URL="+db.URL, "GITEA_TOKEN="+s.token)}
		must(t, os.WriteFile(filepath.Join(m.decant.Dir, "main.hcl"), []byte(`database "dw" { url = env("DATABASE_URL") }`), 0o600))
		endpoints := []string{org + "/repos", org + "/labels", org + "/teams", "/teams/{id}/members", "/repos/{owner}/{repo}/issues", "/repos/{owner}/{repo}/issues/{index}/comments"}
		_, err := m.decant.Run(t.Context(), "discover", "-spec="+s.url+"/swagger.v1.json", "-token-env=GITEA_TOKEN", "-out=gitea.hcl", "-filter="+strings.Join(endpoints, ","))
		must(t, err)
		draft, err := os.ReadFile(filepath.Join(m.decant.Dir, "gitea.hcl"))
		must(t, err)
		for text, want := range map[string]int{"\nsource ": len(endpoints), "\nauth ": 1, s.url: 1, s.token: 0} {
			if got := strings.Count(string(draft), text); got != want {
				t.Errorf("the draft has %q %d times, and not %d", text, got, want)
			}
		}
		m.apply("-fail-on-warning")
		m.compareDraft(s)

		// Gitea sends 30 records at a time.
		for i := range 31 {
			s.send("POST "+org+"/labels", fields{"name": fmt.Sprint("label ", i), "color": "#00aabb"})
			people.createIssue(s.repositories()[0])
		}
		people.day(2, s.read())
		people.day(3, s.read())
		m.apply("-fail-on-warning", "-allow-delete=table.repo_issues", "-allow-delete=table.issue_comments")
		m.compareDraft(s)
	})
}

func (m *mirror) compareDraft(s *server) {
	m.Helper()
	all := s.read()
	compare := func(query string, want []string) { m.expect(query, m.rows(query), want, true) }
	compare("SELECT id, name, description, owner_login FROM org_repos", each.Map(all.repositories, func(r repository) string {
		return fmt.Sprintf("%d|%s|%s|%s", r.ID, r.Name, r.Description, s.organisation)
	}))
	compare("SELECT repo, id, number, title, state, body FROM repo_issues", each.Map(all.issues, func(i issue) string {
		return fmt.Sprintf("%s|%d|%d|%s|%s|%s", i.Repository.Name, i.ID, i.Number, i.Title, i.State, i.Body)
	}))
	compare("SELECT repo, issue_number, id, body FROM issue_comments", each.Map(all.comments, func(c comment) string {
		return fmt.Sprintf("%s|%d|%d|%s", c.issue.Repository.Name, c.issue.Number, c.ID, c.Body)
	}))
	type named struct {
		ID          int64
		Name, Login string
	}
	read := func(path string) (records []named) {
		must(m.T, json.Unmarshal(s.send("GET "+path+"?limit=50", nil), &records))
		return records
	}
	line := func(n named) string { return fmt.Sprintf("%d|%s%s", n.ID, n.Name, n.Login) }
	teams := read("/orgs/" + s.organisation + "/teams")
	compare("SELECT id, name FROM org_labels", each.Map(read("/orgs/"+s.organisation+"/labels"), line))
	compare("SELECT id, name FROM org_teams", each.Map(teams, line))
	var members []string
	for _, team := range teams {
		for _, member := range read(fmt.Sprintf("/teams/%d/members", team.ID)) {
			members = append(members, fmt.Sprintf("%d|%s", team.ID, line(member)))
		}
	}
	compare("SELECT team_id, id, login FROM team_members", members)
}
