package reconcile_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// rows reads through the driver alone, and spells values as SQLite stores them.
func (b *bench) rows(tb testing.TB, query string) [][]string {
	tb.Helper()
	rows, err := b.DB.QueryContext(tb.Context(), b.localize(query))
	if err != nil {
		tb.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		tb.Fatal(err)
	}
	var all [][]string
	for rows.Next() {
		values, targets := make([]any, len(types)), make([]any, len(types))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			tb.Fatal(err)
		}
		row := make([]string, len(types))
		for i, value := range values {
			row[i] = spell(value, types[i])
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		tb.Fatal(err)
	}
	return all
}

func spell(value any, column *sql.ColumnType) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case bool:
		return map[bool]string{true: "1", false: "0"}[v]
	case []byte:
		if column.DatabaseTypeName() == "UNIQUEIDENTIFIER" {
			return fmt.Sprintf("%x-%x-%x-%x-%x", []byte{v[3], v[2], v[1], v[0]}, []byte{v[5], v[4]}, []byte{v[7], v[6]}, v[8:10], v[10:])
		}
		return string(v)
	case time.Time:
		switch column.DatabaseTypeName() {
		case "DATE":
			return v.Format(time.DateOnly)
		case "TIME":
			return v.Format("15:04:05.9999999")
		case "DATETIME":
			v = v.Round(time.Millisecond)
		case "TIMESTAMPTZ":
			return v.UTC().Format("2006-01-02 15:04:05.9999999-07:00")
		case "DATETIMEOFFSET":
			return v.Format("2006-01-02 15:04:05.9999999-07:00")
		}
		return v.Format("2006-01-02 15:04:05.9999999")
	}
	return fmt.Sprint(value)
}

// read gives a query's rows as "1,a | 2,b".
func (b *bench) read(tb testing.TB, query string) string {
	tb.Helper()
	var lines []string
	for _, row := range b.rows(tb, query) {
		lines = append(lines, strings.Join(row, ","))
	}
	return strings.Join(lines, " | ")
}

// runScript hands a script to the database's own client. sqlcmd is stood in
// for by sending each batch as it would.
func (b *bench) runScript(tb testing.TB, script string) error {
	tb.Helper()
	if b.Provider == "sqlserver" {
		return b.runBatches(tb, script)
	}
	command := []string{"psql", "--no-psqlrc", "--quiet", "--dbname", b.URL}
	if b.Provider == "sqlite" {
		command = []string{"sqlite3", strings.TrimPrefix(b.URL, "sqlite:")}
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		tb.Skipf("SCRIPT NOT RUN: %v", err)
	}
	client := exec.CommandContext(tb.Context(), command[0], command[1:]...)
	client.Stdin = strings.NewReader(script)
	if output, err := client.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (b *bench) runBatches(tb testing.TB, script string) error {
	tb.Helper()
	session, err := sql.Open("sqlserver", b.URL)
	if err != nil {
		return err
	}
	defer session.Close()
	conn, err := session.Conn(tb.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	if strings.Contains(script, "$(") {
		tb.Errorf("sqlcmd would take $( for a variable:\n%s", script)
	}
	var errs []error
	for _, batch := range regexp.MustCompile(`(?im)^\s*GO\s*$`).Split(script, -1) {
		if strings.TrimSpace(batch) == "" {
			continue
		}
		// Like Management Studio, it carries on after an error.
		if _, err := conn.ExecContext(tb.Context(), batch); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", batch, err))
		}
	}
	return errors.Join(errs...)
}
