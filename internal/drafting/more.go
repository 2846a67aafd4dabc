package drafting

import (
	"strings"

	"github.com/decant/decant/internal/tree"
)

// Body is a body block. Its Value has Members, and its texts may hold what Variable returns.
type Body struct {
	Kind        string // "json", "form", "xml" or "text"
	ContentType string // unless it is the usual one
	Value       tree.Node
}

// variableMark is in no body.
const variableMark = "\x00"

// Variable stands for an environment variable within a text of a Body.
func Variable(name string) string { return variableMark + name + variableMark }

// Pieces splits a text of a Body. Every second piece is the name of a variable.
func Pieces(text string) []string { return strings.Split(text, variableMark) }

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
