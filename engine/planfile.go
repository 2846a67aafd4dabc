package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/natefinch/atomic"
)

const (
	planFileKind = "decant plan"
	// planFileVersion rises with any change to the fields of Plan that an older
	// decant would misread. A released file in testdata guards their names.
	planFileVersion = 3
)

type planFileHead struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

type planFile struct {
	planFileHead
	Plan *Plan `json:"plan"`
}

// fileVersion is the lowest that can hold p. Version 2 added backfills and accepting changes,
// and version 3 more ways to select.
func (p *Plan) fileVersion() int {
	o := p.Options
	if len(o.Tags)+len(o.Exclude) > 0 || o.Shard != "" || o.NoDeps || o.RetryFailed {
		return 3
	}
	if o.Backfill || o.From != "" || o.To != "" || o.AcceptChanges {
		return 2
	}
	return 1
}

// Save writes the plan to a file. It replaces only a plan that it could read.
func (p *Plan) Save(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if _, err := ReadPlan(path); err != nil {
			return fmt.Errorf("%s exists and is not a plan that this decant can read, so it was not overwritten. Choose another name, or delete it", path)
		}
	}
	content, err := json.MarshalIndent(planFile{planFileHead{planFileKind, p.fileVersion()}, p}, "", "  ")
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(append(content, '\n')))
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan: %w", err)
	}
	return nil
}

// ReadPlan reads a saved plan.
func ReadPlan(path string) (*Plan, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	var head planFileHead
	if json.Unmarshal(content, &head) == nil && head.Kind == planFileKind && head.Version > planFileVersion {
		return nil, fmt.Errorf("the plan %s has format version %d, and this decant reads up to %d: upgrade decant, or make the plan again with this one",
			path, head.Version, planFileVersion)
	}
	var file planFile
	if json.Unmarshal(content, &file) != nil || file.Kind != planFileKind || file.Version < 1 || file.Plan == nil || file.Plan.ConfigFingerprint == "" {
		return nil, fmt.Errorf("%s is damaged, or is not a saved plan. Make one with decant plan -out=FILE", path)
	}
	return file.Plan, nil
}
