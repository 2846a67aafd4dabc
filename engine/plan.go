package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Options narrow or widen a plan. A saved plan keeps them.
type Options struct {
	Targets      []string `json:"targets,omitempty"` // table.X or source.X
	Replace      []string `json:"replace,omitempty"` // table.X
	Destroy      bool     `json:"destroy,omitempty"`
	AllowDestroy bool     `json:"allow_destroy,omitempty"`
	SchemaOnly   bool     `json:"schema_only,omitempty"`
	LoadOnly     bool     `json:"load_only,omitempty"`
	FullRefresh  bool     `json:"full_refresh,omitempty"`
}

// Plan is what an apply would do. It holds no secrets. Its JSON is a saved plan's.
type Plan struct {
	Options   Options        `json:"options"`
	Databases []DatabasePlan `json:"databases,omitempty"`
	Loads     []LoadPlan     `json:"loads,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
	// Errors, with those of each table, say why the plan cannot be applied.
	Errors []string `json:"errors,omitempty"`

	Inputs            map[string]string `json:"inputs,omitempty"`             // see config.Config.Inputs
	ConfigFingerprint string            `json:"config_fingerprint,omitempty"` // see config.Config.Fingerprint
}

// DatabasePlan is the schema changes of one database.
type DatabasePlan struct {
	Label       string               `json:"label,omitempty"`
	Provider    string               `json:"provider,omitempty"`
	Tables      []schema.TableChange `json:"tables,omitempty"`   // unchanged ones too
	Deferred    []string             `json:"deferred,omitempty"` // addresses of tables whose names are known after apply
	Script      string               `json:"script,omitempty"`
	Fingerprint string               `json:"fingerprint,omitempty"`
}

// LoadPlan is one source's load.
type LoadPlan struct {
	Source      string      `json:"source,omitempty"` // its address
	Summary     string      `json:"summary,omitempty"`
	ControlRows int         `json:"control_rows,omitempty"` // -1 when known after apply; 0 also without a control
	HasControl  bool        `json:"has_control,omitempty"`
	Tables      []TableLoad `json:"tables,omitempty"` // none for an action
	After       []string    `json:"after,omitempty"`  // sources that load first
	Resume      []string    `json:"resume,omitempty"` // where each control row resumes, as sentences
	// AtStake has an entry for each of Tables when the source gets a full refresh.
	AtStake []StoredRows `json:"at_stake,omitempty"`
}

// StoredRows is what the tables of one block held when a full refresh was planned.
type StoredRows struct {
	Address string `json:"address,omitempty"`
	Rows    int64  `json:"rows,omitempty"`
	// InPlace is set when rows that come again are kept, rather than deleted and inserted.
	InPlace bool `json:"in_place,omitempty"`
	// Partitioned is set when only the partitions of the control rows are replaced.
	Partitioned bool `json:"partitioned,omitempty"`
}

// TableLoad is one table of a LoadPlan.
type TableLoad struct {
	Address string         `json:"address,omitempty"`
	Mode    providers.Mode `json:"mode,omitempty"`
}

func (p *Plan) tables() []schema.TableChange {
	var tables []schema.TableChange
	for _, db := range p.Databases {
		tables = append(tables, db.Tables...)
	}
	return tables
}

// Counts is how many tables the plan adds, changes and destroys.
func (p *Plan) Counts() (add, change, destroy int) { return count(p.tables()) }

func count(tables []schema.TableChange) (add, change, destroy int) {
	for _, table := range tables {
		switch table.Action {
		case schema.Create:
			add++
		case schema.Update:
			change++
		case schema.Drop:
			destroy++
		case schema.Replace:
			add, destroy = add+1, destroy+1
		}
	}
	return add, change, destroy
}

// Failed reports whether the plan or one of its tables has errors.
func (p *Plan) Failed() bool { return len(p.Errors)+len(tableErrors(p.tables())) > 0 }

func tableErrors(tables []schema.TableChange) []string {
	var messages []string
	for _, table := range tables {
		for _, message := range table.Errors {
			messages = append(messages, table.Address+": "+message)
		}
	}
	return messages
}

// Refusals lists the data losses that need -allow-destroy and do not have it.
// Such a plan can be shown and saved, but Apply refuses it.
func (p *Plan) Refusals() []string { return refusals(p.tables(), p.Options) }

func refusals(tables []schema.TableChange, opts Options) []string {
	var losses []string
	note := func(what string, hazards []schema.Hazard) {
		for _, hazard := range hazards {
			if hazard.Risk == schema.LosesData && !opts.AllowDestroy {
				losses = append(losses, what+": "+hazard.Detail)
			}
		}
	}
	for _, table := range tables {
		note(table.Address, table.Hazards)
		for _, change := range table.Changes {
			note(fmt.Sprintf("%s, %s %q", table.Address, change.Object, change.Name), change.Hazards)
		}
	}
	return losses
}

// obstacles is an error that lists why changes cannot be made, or nil.
func obstacles(messages []string, tables []schema.TableChange, opts Options) error {
	if messages = append(messages, tableErrors(tables)...); len(messages) > 0 {
		return errors.New(strings.Join(messages, "\n"))
	}
	if losses := refusals(tables, opts); len(losses) > 0 {
		return fmt.Errorf("these changes lose data, and need -allow-destroy:\n%s", strings.Join(losses, "\n"))
	}
	return nil
}
