package ddl

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// Reader runs the queries of a plan.
type Reader struct {
	sqlrun.Dialect
	Pool    *sql.DB
	Trace   func(string)
	Explain func(error) error
	// Count is the aggregate that counts past 2^31.
	Count string
}

// Each scans every row of a query into targets, and then calls visit.
func (r Reader) Each(ctx context.Context, query string, args, targets []any, visit func()) error {
	r.Trace(query)
	rows, err := r.Pool.QueryContext(ctx, query, args...)
	if err != nil {
		return r.Explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return r.Explain(rows.Err())
}

// CountValues is that of providers.Catalog.
func (r Reader) CountValues(ctx context.Context, table schema.Name, columns []string) (rows int64, values []int64, err error) {
	values = make([]int64, len(columns))
	counts, targets := []string{r.Count + "(*)"}, []any{&rows}
	for i, name := range columns {
		// Not every type can be counted directly.
		counts = append(counts, fmt.Sprintf("%s(CASE WHEN %s IS NOT NULL THEN 1 END)", r.Count, r.Quote(name)))
		targets = append(targets, &values[i])
	}
	err = r.Each(ctx, "SELECT "+strings.Join(counts, ", ")+" FROM "+r.QuoteTable(table), nil, targets, func() {})
	return rows, values, err
}

// CountRepeats is that of providers.Catalog. converted gives the expression
// for a column's values after its change.
func (r Reader) CountRepeats(ctx context.Context, table schema.Name, key []providers.ColumnChange, converted func(providers.ColumnChange) string) (repeats int64, err error) {
	var values, names []string
	for i, c := range key {
		names = append(names, "k"+strconv.Itoa(i))
		values = append(values, converted(c)+" AS "+names[i])
	}
	query := fmt.Sprintf("SELECT %[1]s(*) FROM (SELECT 1 AS one FROM (SELECT %[2]s FROM %[3]s) AS converted GROUP BY %[4]s HAVING %[1]s(*) > 1) AS repeated",
		r.Count, strings.Join(values, ", "), r.QuoteTable(table), strings.Join(names, ", "))
	err = r.Each(ctx, query, nil, []any{&repeats}, func() {})
	return repeats, err
}

// Selection is the values that ScanValues reads.
type Selection struct {
	Table schema.Name
	Kind  schema.Kind
	Value string // an expression
	// Size is the function that gives a value's bytes, for MinBytes.
	Size     string
	MinBytes int
}

// ScanValues is that of providers.Catalog.
func (r Reader) ScanValues(ctx context.Context, s Selection, visit func(string)) error {
	condition := s.Value + " IS NOT NULL"
	if s.MinBytes > 0 {
		condition = fmt.Sprintf("%s(%s) >= %d", s.Size, s.Value, s.MinBytes)
	}
	var value any
	return r.Each(ctx, "SELECT "+s.Value+" FROM "+r.QuoteTable(s.Table)+" WHERE "+condition, nil, []any{&value}, func() {
		visit(spell(value, s.Kind))
	})
}

// spell gives the text of whatever a driver returned.
func spell(value any, kind schema.Kind) string {
	switch v := value.(type) {
	case []byte:
		return string(v)
	case bool:
		if v {
			return "1"
		}
		return "0"
	case float64:
		return schema.Value{Int: int64(math.Float64bits(v)), Valid: true}.Format(schema.Type{Kind: schema.Float})
	case time.Time:
		switch kind {
		case schema.Time:
			return v.Format("15:04:05.999999999")
		case schema.DateTime:
			v = v.Round(time.Millisecond) // stored in steps of 1/300 s
		}
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}
