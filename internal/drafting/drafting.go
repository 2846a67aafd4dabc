// Package drafting holds what discover and package config tell each other
// about a draft, beyond what is promised to other programs.
package drafting

import "github.com/decant/decant/providers"

// Folder is what a configuration has that a draft can use again.
type Folder struct {
	Auths  []Auth
	Bases  []Base
	Tables map[string]TableBlock // by address
}

// Auth is an auth block of the root module.
type Auth struct {
	*providers.Auth
	URLs    []string // of the sources that use it, as far as they are known before a run
	Missing error    // says which of its variables have no value
}

// Base is a variable or local that holds the start of URLs.
type Base struct {
	Root, Name string // as in var.url
	URL        string
}

// Source is the less common parts of a drafted source.
type Source struct {
	Base         Base
	DeclaresBase bool   // Base is a local that the draft brings
	Auth         string // the label of a block that is declared elsewhere
	Method       string // empty for GET
	Body         *Body
	IgnoreStatus int
	Control      *Control
	Cursor       *Cursor
}

// Control repeats a source for each row of a table.
type Control struct {
	Table string
	Key   []string
	InURL []Each
}

// Each is a control column, and the text that stands for it in the URL.
type Each struct {
	Column, Marker string
	InQuotes       bool // it is in an OData string, whose quotes are doubled
}

// Cursor is a timestamp cursor, and the query parameter that sends it.
type Cursor struct {
	Path, Initial string
	Param, Prefix string // the parameter's value is Prefix and the time
}

// Existing is the table of a database that a drafted block stands for.
type Existing struct {
	Schema, Name string
	IsUnmanaged  bool
}

// TableBlock is where a table is declared, for columns to be added to it.
type TableBlock struct {
	File, Shown string // as the system opens it, and as messages name it
	IsFetched   bool
	// Line is that on which its last column ends, from 1, and Indent is what stands before that column.
	Line   int
	Indent string
	// DecimalSeparator is its source's.
	DecimalSeparator string
}
