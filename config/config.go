// Package config reads HCL files into validated, typed declarations.
package config

import (
	"time"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/moves"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// Config is a whole configuration.
type Config struct {
	Databases []*Database // never empty: without a block, "default" is sqlite:decant.db
	Auths     []*providers.Auth
	Sources   []*Source // each after those it depends on

	// Moves is what the moved blocks say. Only Load fills it.
	Moves *moves.Set

	// Fingerprint changes with the files' meaning and with the values of
	// variables that are not sensitive.
	Fingerprint string
	// Parts has what went into Fingerprint, digested piece by piece, with nothing
	// for a value that is missing. It is nil without Options.OnDemand.
	Parts map[string]string
	// Inputs are the -var and -var-file values that are not sensitive, for a
	// saved plan to hand back as Options.Saved.
	Inputs map[string]string
	// Secrets is Options.Secrets, or the set that took its place.
	Secrets *secret.Set

	incomplete *incomplete // nil when no value is missing
}

// Database is a database block.
type Database struct {
	Label        string
	Provider     string // "sqlserver", "postgres" or "sqlite"
	URL          string
	LockTimeout  time.Duration
	Checkpoints  bool
	RunLog       bool
	OwnSchema    string // of decant's own tables; empty for the login's default
	LocksTables  bool   // a run locks the tables that it uses, and not the whole database
	KeyCollation string // of the text key columns that name none
}

// Options say where a configuration and its variables come from.
type Options struct {
	Dir       string // where the files are, and where their relative paths start
	Environ   []string
	Saved     map[string]string // just weaker than Variables
	Variables []Variable
	// Secrets is told every sensitive value and credential.
	Secrets *secret.Set
	// ValidateOnly lets variables and env() lack values. The Config then
	// describes the blocks and their order, but cannot be run.
	ValidateOnly bool
	// OnDemand lets variables and env() lack values too, until Config.Demand
	// is asked about a part that uses one. The engine asks before it acts.
	OnDemand bool
	// AllowNoTables accepts a GET source that no table reads yet.
	AllowNoTables bool
	// Test is for decant test alone, and no promise to other programs.
	Test *testfile.Reading
	// Folder, if set, is filled in for decant discover, and is no promise either.
	Folder *drafting.Folder
}

// Variable is one -var (Assignment is NAME=VALUE) or -var-file.
type Variable struct {
	Assignment string
	File       string
}

// Diagnostic is one mistake or warning, with its place. It holds no secrets.
type Diagnostic struct {
	Warning bool
	Summary string
	Detail  string

	File    string // empty when it has no place
	Line    int
	Column  int    // from 1, in characters of Snippet
	Width   int    // how many characters to underline
	Block   string // such as `table "orders"`
	Snippet string // the line's text

	// Module is the instance of a module that it was found in, such as
	// module.crm["acme"], and empty in the root. The block that calls it is at
	// CallFile and CallLine.
	Module   string
	CallFile string
	CallLine int
	// OtherInstances counts those that have the same mistake, and are not told of.
	OtherInstances int
}
