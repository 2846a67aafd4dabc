package schema

// RawKind says how a document, control row or expression gave a value.
type RawKind uint8

// The kinds of a Raw. The zero Raw is Missing.
const (
	Missing RawKind = iota // no path led to a value
	Null
	Text
	Number // Text holds its digits as written
	Bool   // Text holds "true" or "false"
	Nested // Text holds the JSON of an object or array
)

// Raw is a value before conversion to a column's type.
type Raw struct {
	Kind RawKind
	Text string
}

// IsNull reports whether r is missing or null.
func (r Raw) IsNull() bool { return r.Kind <= Null }

// IsEmpty reports whether r is missing, null or empty text.
func (r Raw) IsEmpty() bool { return r.Text == "" }
