package config

import (
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Draft is a configuration file yet to be written. Of secrets it holds only
// the names of their environment variables.
type Draft struct {
	Label    string       // of the source
	Source   *DraftSource // nil when the source is declared already
	Tables   []*DraftTable
	Comments []string
	// Others are further sources, by label. They share the auth block of Source.
	Others map[string]*DraftSource
}

// DraftSource is a source block with its auth block. One of URL and Path is set.
type DraftSource struct {
	URL, Path      string
	InPath         []DraftParam // each Value in URL is written as its Env
	Query, Headers []DraftParam
	Auth           *DraftAuth
	Database       string // a label; empty for the only one
	Format         format.Options
	Pagination     *providers.Pagination
	OnIncomplete   string
	// More is for decant discover alone, and no promise to other programs.
	More drafting.Source
}

// DraftParam is a query parameter or header, whose value is Value or the variable Env.
type DraftParam struct{ Name, Value, Env string }

// DraftAuth is an auth block.
type DraftAuth struct {
	Label         string
	Kind          string // "basic", "bearer" or "api_key"
	Header, Query string // api_key
	Env           string // holds the token, key or password; empty for no password
	UsernameEnv   string
}

// DraftTable is a table block.
type DraftTable struct {
	Label         string
	Comment       string
	Source        string // one of the draft's Others; empty for its Label
	Parent        *DraftTable
	ParentKey     []string
	Rows          string
	Mode          providers.Mode // empty for a child
	Key           []string
	OnMissing     string
	MinRows       int
	MaxDeleted    string
	RejectBadRows bool
	Columns       []DraftColumn
	Checks        []DraftCheck
	// Existing is for decant discover alone, and no promise to other programs.
	Existing drafting.Existing
}

// DraftCheck is a check block, which demands that the field at Path equals a text.
type DraftCheck struct {
	Label, Message string
	Path, Equals   string
	IsList         bool // Equals has its items with commas between them
	Warns          bool
}

// DraftColumn is a column block.
type DraftColumn struct {
	Name      string
	Comment   string
	Type      schema.Type
	Path      string    // empty when Name is the key to read, or Value is set
	Value     [2]string // a reference such as row.index
	Collect   bool
	NotNull   bool
	Collation string
	Spelling  schema.Spelling
}
