// Package inventory describes physical tables to the programs that read them.
package inventory

import "github.com/decant/decant/providers/schema"

// Table is a table under the names that its database has for it.
type Table struct {
	Address       string // of the table block
	DatabaseLabel string // of the database block
	Database      string // empty for a file
	Name          schema.Name
	Description   string
	Columns       []Column
}

// Column is a column of a Table.
type Column struct {
	Name        string
	Type        string // as the database spells it
	IsKey       bool
	Nullable    bool
	Description string
}
