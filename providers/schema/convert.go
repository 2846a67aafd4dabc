package schema

import "time"

// Spelling says how a source writes its dates and numbers.
type Spelling struct {
	Format           string         // strftime, "unix" or "unix_ms"; empty for the spellings known without one
	Zone             *time.Location // of times that carry none; nil is UTC
	DecimalSeparator string         // "." or ","; empty when the configuration does not say
}

// Converter turns raw values into values of one type, exactly or not at all.
// It is safe for concurrent use.
type Converter struct{}

// NewConverter refuses a Spelling that cannot be read.
func NewConverter(t Type, s Spelling) (*Converter, error) { panic("unbuilt") }

// Convert returns the value, or an error that gives the reason and the way
// out. The caller names the table, column, record and value.
func (c *Converter) Convert(raw Raw) (Value, error) { panic("unbuilt") }

// ParseType reads a type in any letter case and with SQL Server's synonyms.
func ParseType(text string) (Type, error) { panic("unbuilt") }

// Format spells v, a value of type t, as SQLite stores it and decant shows it:
// 2026-12-24 10:00:00, with a fraction and an offset only where there is one
// to keep; BIT as 0 or 1; binary as base64. Converting the text gives v again.
func (v Value) Format(t Type) string { panic("unbuilt") }
