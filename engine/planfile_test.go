package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// versionOne is the content of testdata/v1.plan, a released file that is never rewritten.
var versionOne = &Plan{
	Options: Options{
		Targets: []string{"table.orders"}, Replace: []string{"table.items"},
		Destroy: true, AllowDestroy: true, SchemaOnly: true, LoadOnly: true, FullRefresh: true,
	},
	Databases: []DatabasePlan{{
		Label: "dw", Provider: "sqlserver", Deferred: []string{"table.shops"}, Script: "COMMIT;\n", Fingerprint: "1f/2e",
		Tables: []schema.TableChange{{
			Address: "table.orders", Name: schema.Name{Schema: "stage", Table: "orders"}, Action: schema.Update, Adopted: true,
			Changes: []schema.Change{{
				Action: schema.Rename, Object: "column", Name: "town", From: "city", To: "town",
				Hazards: []schema.Hazard{{Risk: schema.BreaksReaders, Detail: "queries that name city will fail"}},
			}},
			Hazards: []schema.Hazard{{Risk: schema.LosesData, Detail: "drops 2 rows"}},
			Drift:   []string{"drift"}, LeftAlone: []string{"index theirs"}, Notes: []string{"note"}, Errors: []string{"table's error"},
		}},
	}},
	Loads: []LoadPlan{{
		Source: "source.orders", Summary: "GET /orders", ControlRows: -1, HasControl: true, After: []string{"source.shops"},
		Tables: []TableLoad{{Address: "table.orders", Mode: providers.Merge}}, Resume: []string{"from the start"},
	}},
	Warnings: []string{"warning"}, Errors: []string{"error"},
	Inputs: map[string]string{"region": `"eu"`}, ConfigFingerprint: "3d",
}

func TestAVersionOnePlanStillOpens(t *testing.T) {
	plan, err := ReadPlan(filepath.Join("testdata", "v1.plan"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(versionOne, plan); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyAReadablePlanIsOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "decant.plan")
	for range 2 {
		if err := versionOne.Save(path); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]string{
		string(saved[:len(saved)/2]):                                      "is damaged",
		`{"kind": "decant plan", "version": 1, "plan": {}}`:               "is damaged",
		`{"version": 1, "lineage": "a state file"}`:                       "not a saved plan",
		`{"kind": "decant plan", "version": 4, "plan": ["another form"]}`: "upgrade decant",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadPlan(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("reading %s: got %v, want %q", content, err, want)
		}
		err := versionOne.Save(path)
		if after, _ := os.ReadFile(path); err == nil || string(after) != content {
			t.Errorf("%s was overwritten", content)
		}
	}
}
