package engine

import (
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Options narrow or widen a plan. A saved plan keeps them.
type Options struct {
	Targets      []string // table.X or source.X
	Replace      []string // table.X
	Destroy      bool
	AllowDestroy bool
	SchemaOnly   bool
	LoadOnly     bool
	FullRefresh  bool
}

// Plan is what an apply would do. It holds no secrets.
type Plan struct {
	Options   Options
	Databases []DatabasePlan
	Loads     []LoadPlan
	Warnings  []string
	// Errors, with those of each table, say why the plan cannot be applied.
	Errors []string

	Inputs            map[string]string // see config.Config.Inputs
	ConfigFingerprint string
}

// DatabasePlan is the schema changes of one database.
type DatabasePlan struct {
	Label       string
	Provider    string
	Tables      []schema.TableChange // unchanged ones too
	Deferred    []string             // addresses of tables whose names are known after apply
	Script      string
	Fingerprint string
}

// LoadPlan is one source's load.
type LoadPlan struct {
	Source      string // its address
	Summary     string
	ControlRows int // -1 when known after apply; 0 also without a control
	HasControl  bool
	Tables      []TableLoad // none for an action
	After       []string    // sources that load first
	Resume      []string    // where each control row resumes, as sentences
}

// TableLoad is one table of a LoadPlan.
type TableLoad struct {
	Address string
	Mode    providers.Mode
}
