package schema

// Name is a table's name. An empty Schema is the database's default.
type Name struct {
	Schema string
	Table  string
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Table is a table as declared, as last applied, or as found in a database.
type Table struct {
	Name    Name
	Columns []Column
	Key     []string // the primary key's columns
	Indexes []Index
}

// Column is one column of a Table.
type Column struct {
	Name      string
	Type      Type
	Nullable  bool
	Collation string // empty: case-sensitive in a key, else the database's own
}

// Index is an index other than the primary key.
type Index struct {
	Name    string
	Columns []string
	Unique  bool
}
