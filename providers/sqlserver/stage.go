package sqlserver

import (
	"fmt"
	"strings"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

func (s *session) DefineStage(n int, stage sqlrun.Stage) (name, create string) {
	name = fmt.Sprintf("#decant_stage_%d", n)
	// In a NOT NULL column the driver would write no bytes for a NULL, and shift the row.
	columns := sqlrun.Join(stage.Columns, func(c schema.Column) string { return c.Name + " " + stagedType(c.Type) + " NULL" })
	return name, "CREATE TABLE " + name + " (" + columns + ")"
}

// indexStage takes as many of the columns as are sure to fit an index's key.
func indexStage(stage string, columns []schema.Column) string {
	const keyBytes, widestFixed = 1700, 17
	var names []string
	free := keyBytes
	for _, column := range columns {
		bytes := widestFixed
		if column.Type.IsText() || column.Type.Kind == schema.VarBinary {
			bytes = 2 * column.Type.Length
		}
		if column.Type.Length != schema.Max && bytes <= free {
			names, free = append(names, column.Name), free-bytes
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("CREATE INDEX by_%s ON %s (%s)", strings.Join(names, ""), stage, strings.Join(names, ", "))
}

// stagedType is one that the driver encodes faithfully. It sends VARCHAR as
// raw UTF-8, and scales a time with floating-point arithmetic.
func stagedType(t schema.Type) string {
	switch t.Kind {
	case schema.NVarChar, schema.VarChar:
		t.Kind = schema.NVarChar
		if t.Length > longestNVarChar {
			t.Length = schema.Max
		}
		return columnType(schema.Column{Type: t, Collation: schema.CaseSensitive})
	case schema.Decimal:
		t.Precision = maxPrecision
	case schema.Time, schema.DateTime2, schema.DateTimeOffset:
		t.Scale = 7
	}
	return t.String()
}

// checkCodePages gives the queries that refuse text that a VARCHAR column would
// store as "?", or as a similar letter. They compare bytes, since an expression takes only one COLLATE.
func checkCodePages(name string, stage sqlrun.Stage, beyondASCII []bool) (checks []*sqlrun.Statement) {
	const query = "SELECT TOP (1) 1 FROM %[1]s WHERE CAST(CAST(CAST(%[2]s COLLATE %[3]s AS VARCHAR(MAX)) AS NVARCHAR(MAX)) AS VARBINARY(MAX)) <> CAST(%[2]s AS VARBINARY(MAX))"
	for i, column := range stage.Columns {
		if column.Type.Kind != schema.VarChar || !beyondASCII[i] {
			continue
		}
		collation := liveCollation(column.Collation)
		var lacking bool
		check := func() error {
			if lacking {
				return fmt.Errorf("column %q is VARCHAR with the collation %s, which lacks some of the characters in its values; make it NVARCHAR", stage.Titles[i], collation)
			}
			return nil
		}
		checks = append(checks, &sqlrun.Statement{SQL: fmt.Sprintf(query, name, column.Name, collation), Targets: []any{&lacking}, Check: check})
	}
	return checks
}
