package main

import (
	"fmt"
	"testing"

	"github.com/decant/decant/providers/databasetest"
)

// projectOf loads the events into a table with the name that an HCL template gives. settings go into the database block.
func (api *events) projectOf(databaseURL, name, settings string) string {
	return projectWith(api.t, fmt.Sprintf(`
database "dw" {
  url  = %q
  lock = "tables"
  %s
}
source "http" "events" {
  for_each = [{ team = "red" }]
  url      = %q
  query    = { after = cursor.value }
  cursor {
    path = "id"
    type = "number"
  }
}
table "events" {
  source = source.events
  name   = "%s"
  column "id" { type = "INT" }
}`, databaseURL, settings, api.url, name))
}

func TestARunThatLocksTablesKeepsOutOnlyThoseThatUseThem(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		api := serveEvents(t)
		first := api.apply(api.projectOf(db.URL, "events_red", ""))
		<-api.stalled
		api.apply(api.projectOf(db.URL, "others", "")).ends(0)
		api.apply(api.projectOf(db.URL, "Events_Red", "")).ends(1, "holds the lock on the table", "events_red")
		api.apply(api.projectOf(db.URL, "events_${each.team}", "")).ends(1, "events_red, which a control row names")
		api.apply(api.project(db.URL)).ends(1, "holds the lock on this database")
		waiting := api.apply(api.projectOf(db.URL, "events_red", ""), "-lock-timeout=5m")
		waiting.await("waiting up to")
		close(api.resume)
		first.ends(0)
		waiting.ends(0)
		holdsEachEventOnce(t, db, "events_red")
	})
}

func TestRunsThatBeginTogetherMakeTheirSchemasAndOwnTablesOnce(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		api := serveEvents(t)
		close(api.resume)
		const settings = "schema = \"landing\"\n own_schema = \"bookkeeping\"\n run_log = true"
		var applies []*process
		for team := range 4 {
			applies = append(applies, api.apply(api.projectOf(db.URL, fmt.Sprint("team_", team), settings)))
		}
		for _, apply := range applies {
			apply.ends(0, "1 succeeded")
		}
	})
}
