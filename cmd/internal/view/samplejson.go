package view

import (
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
)

type sampleJSON struct {
	Source     string          `json:"source"`
	Status     word            `json:"status"`
	Reason     string          `json:"reason,omitzero"`
	Request    string          `json:"request,omitzero"`
	Records    int             `json:"records"`
	Missing    []missingJSON   `json:"missing_paths"`
	Misfits    []misfitJSON    `json:"bad_values"`
	NewColumns []newColumnJSON `json:"new_fields"`
}

type missingJSON struct {
	Table   string `json:"table"`
	Column  string `json:"column,omitzero"`
	Path    string `json:"path"`
	Nearest string `json:"nearest,omitzero"`
}

type misfitJSON struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Count  int    `json:"count"`
	Record int    `json:"record"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
}

type newColumnJSON struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Type   word   `json:"type"`
	HCL    string `json:"hcl"`
}

func newSampleJSON(s engine.Sample) sampleJSON {
	encoded := sampleJSON{
		Source: s.Source, Status: "sampled", Reason: s.Skipped + s.Error, Request: s.Origin, Records: s.Records,
		Missing: each.Map(s.Missing, func(m engine.MissingPath) missingJSON { return missingJSON(m) }),
		Misfits: each.Map(s.Misfits, func(m engine.Misfit) misfitJSON { return misfitJSON(m) }),
	}
	if s.Skipped != "" {
		encoded.Status = "skipped"
	} else if s.Error != "" {
		encoded.Status = "failed"
	}
	for _, added := range s.New {
		for _, column := range added.Columns {
			encoded.NewColumns = append(encoded.NewColumns, newColumnJSON{added.Table, column.Name, word(column.Type.String()), column.HCL()})
		}
	}
	return encoded
}
