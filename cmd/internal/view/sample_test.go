package view

import (
	"testing"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func TestASampledFullRefresh(t *testing.T) {
	plan := onePlan()
	plan.Loads = []engine.LoadPlan{{
		Source: "source.orders", Summary: "GET https://shop.example/orders", HasControl: true,
		Tables:  []engine.TableLoad{{Address: "table.orders", Mode: providers.Merge}, {Address: "table.items", Mode: providers.Merge}},
		AtStake: []engine.StoredRows{{Address: "table.orders", Rows: 12, InPlace: true}, {Address: "table.items"}},
	}}
	samples := []engine.Sample{
		{
			Source: "source.orders", Origin: "GET /orders", Records: 3,
			Missing: []engine.MissingPath{{Table: "table.orders", Column: "city", Path: "town", Nearest: "address.town"}, {Table: "table.items", Path: "lines[*]"}},
			Misfits: []engine.Misfit{{Table: "table.orders", Column: "id", Count: 2, Record: 1, Value: planted, Reason: "not a number"}},
			New:     []engine.NewColumns{{Table: "table.orders", Columns: []config.DraftColumn{{Name: "total", Type: schema.Type{Kind: schema.BigInt}}}}},
		},
		{Source: "source.ack", Skipped: "it sends a POST"},
		{Source: "source.down", Error: "GET /down: 500\nthe body: {}"},
	}
	for golden, mode := range map[string]Mode{"sample.txt": Human, "sample.json": JSONDocument} {
		s := newScreen(mode)
		s.SampledPlan(plan, samples)
		s.golden(t, golden)
	}
}
