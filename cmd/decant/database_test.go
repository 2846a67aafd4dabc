package main

import (
	"database/sql"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/batch"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/decant/decant/providers/databasetest"
)

func (s *story) openDatabase(env *testscript.Env, provider string) error {
	if provider != "sqlite" {
		s.database = databasetest.New(s.t, provider)
	} else {
		path := filepath.ToSlash(filepath.Join(env.WorkDir, "decant.db"))
		handle, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
		if err != nil {
			return err
		}
		handle.SetMaxIdleConns(0) // a story may delete the file, or look for its log
		env.Defer(func() { handle.Close() })
		s.database = databasetest.Database{Provider: provider, URL: "sqlite:" + path, DB: handle}
	}
	env.Setenv("DATABASE_URL", s.database.URL)
	return nil
}

var tablePlaceholder = regexp.MustCompile(`\{(\w+)\.([^{}]+)\}`)

func (s *story) nameTables(statement string) string {
	if s.database.Provider == "sqlite" {
		return tablePlaceholder.ReplaceAllString(statement, `"${1}_${2}"`)
	}
	return tablePlaceholder.ReplaceAllString(statement, `"${1}"."${2}"`)
}

func (s *story) sql(ts *testscript.TestScript, neg bool, args []string) {
	statements := args
	if len(args) == 2 && args[0] == "-f" {
		statements = batch.Split(ts.ReadFile(args[1]), "GO")
	} else if len(args) != 1 {
		ts.Fatalf("usage: sql STATEMENT, or sql -f FILE")
	}
	var err error
	for _, statement := range statements {
		if _, err = s.database.DB.Exec(s.nameTables(statement)); err != nil {
			break
		}
	}
	if (err != nil) != neg {
		ts.Fatalf("error: %v; want one: %t", err, neg)
	}
}

func (s *story) rows(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 {
		ts.Fatalf("usage: rows QUERY [ROW...]; for a query that must fail, ! sql QUERY")
	}
	got, err := s.query(s.nameTables(args[0]))
	ts.Check(err)
	if want := args[1:]; len(want) == 0 {
		_, err = io.WriteString(ts.Stdout(), lines(got))
		ts.Check(err)
	} else if !slices.Equal(got, want) {
		ts.Fatalf("got\n%swant\n%s", lines(got), lines(want))
	}
}

func lines(rows []string) string { return strings.Join(append(rows, ""), "\n") }

// allRows is the content of every table on a server. SQLite's is in a file.
func (s *story) allRows(ts *testscript.TestScript) string {
	if s.database.Provider == "sqlite" {
		return ""
	}
	tables, err := s.query(`SELECT CONCAT('"', TABLE_SCHEMA, '"."', TABLE_NAME, '"') FROM INFORMATION_SCHEMA.TABLES
		WHERE TABLE_TYPE = 'BASE TABLE' AND TABLE_SCHEMA NOT IN ('pg_catalog', 'information_schema')`)
	ts.Check(err)
	var all []string
	for _, table := range tables {
		rows, err := s.query("SELECT * FROM " + table)
		ts.Check(err)
		all = append(all, rows...)
	}
	return lines(all)
}

func (s *story) query(query string) ([]string, error) {
	rows, err := s.database.DB.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]cell, len(types)), make([]any, len(types))
	for i, column := range types {
		cells[i].typeName, targets[i] = column.DatabaseTypeName(), &cells[i]
	}
	var result []string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		texts := make([]string, len(cells))
		for i := range cells {
			texts[i] = cells[i].text
		}
		result = append(result, strings.Join(texts, "|"))
	}
	return result, rows.Err()
}

// cell scans any driver's value into the spelling that SQLite stores.
type cell struct{ typeName, text string }

func (c *cell) Scan(value any) error {
	switch value := value.(type) {
	case nil:
		c.text = "NULL"
	case bool:
		c.text = map[bool]string{false: "0", true: "1"}[value]
	case time.Time:
		c.text = spellTime(c.typeName, value)
	case []byte:
		return c.scanBytes(value)
	default:
		c.text = fmt.Sprint(value)
	}
	return nil
}

func (c *cell) scanBytes(value []byte) error {
	switch c.typeName {
	case "DECIMAL", "MONEY":
		c.text = string(value)
	case "UNIQUEIDENTIFIER":
		var id mssql.UniqueIdentifier
		err := id.Scan(value)
		c.text = strings.ToLower(id.String())
		return err
	default:
		c.text = fmt.Sprintf("0x%X", value)
	}
	return nil
}

func spellTime(typeName string, t time.Time) string {
	const clock = time.TimeOnly + ".9999999"
	switch typeName {
	case "DATE":
		return t.Format(time.DateOnly)
	case "TIME":
		return t.Format(clock)
	case "DATETIMEOFFSET":
		return t.Format(time.DateOnly + " " + clock + "-07:00")
	case "TIMESTAMPTZ": // PostgreSQL keeps only the instant
		return spellTime("DATETIMEOFFSET", t.UTC())
	}
	return t.Format(time.DateOnly + " " + clock)
}
