package sqlrun

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Each is EachRow for the queries of a plan.
func (r *Runner) Each(ctx context.Context, query string, args, targets []any, visit func()) error {
	r.Trace(query)
	return r.Explain(EachRow(ctx, r.Pool.QueryContext, query, args, targets, visit))
}

// CountValues is that of providers.Catalog.
func (r *Runner) CountValues(ctx context.Context, table schema.Name, columns []string) (rows int64, values []int64, err error) {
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

// CountRepeats is that of providers.Catalog.
func (r *Runner) CountRepeats(ctx context.Context, table schema.Name, key []providers.ColumnChange) (repeats int64, err error) {
	var values, names []string
	for i, c := range key {
		names = append(names, "k"+strconv.Itoa(i))
		values = append(values, r.Converted(r.Quote(c.From.Name), c)+" AS "+names[i])
	}
	query := fmt.Sprintf("SELECT %[1]s(*) FROM (SELECT 1 AS one FROM (SELECT %[2]s FROM %[3]s) AS converted GROUP BY %[4]s HAVING %[1]s(*) > 1) AS repeated",
		r.Count, strings.Join(values, ", "), r.QuoteTable(table), strings.Join(names, ", "))
	err = r.Each(ctx, query, nil, []any{&repeats}, func() {})
	return repeats, err
}

// ScanValues is that of providers.Catalog.
func (r *Runner) ScanValues(ctx context.Context, table schema.Name, column providers.LiveColumn, minBytes int, visit func(string)) error {
	readable := r.Readable(r.Quote(column.Name), column)
	condition := readable + " IS NOT NULL"
	if minBytes > 0 {
		condition = fmt.Sprintf("%s(%s) >= %d", r.ByteLength, readable, minBytes)
	}
	var value any
	return r.Each(ctx, "SELECT "+readable+" FROM "+r.QuoteTable(table)+" WHERE "+condition, nil, []any{&value}, func() {
		visit(scannedText(value, column.Like.Kind))
	})
}

// scannedText gives whatever a driver returned in the form that the converter reads.
func scannedText(value any, kind schema.Kind) string {
	switch v := value.(type) {
	case []byte:
		return string(v)
	case bool:
		if v {
			return "1"
		}
		return "0"
	case float64:
		return floatText(v)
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
