package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/internal/sqlrun"
)

// parametersAtOnce stays below the 2,098 that a request may have.
const parametersAtOnce = 2000

// Send puts as many statements in each request as it can take.
func (s *session) Send(ctx context.Context, statements []*sqlrun.Statement) (int, error) {
	done := 0
	for _, b := range batches(statements) {
		s.db.Trace(b.text)
		succeeded, err := b.run(ctx, s.conn)
		done += succeeded
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

// batch is one request.
type batch struct {
	statements []*sqlrun.Statement
	text       string
	args       []any
	lines      []int // where each statement begins
}

// batches keeps the statements that prepare a session apart from parameters,
// with which a #temp table or a transaction could not outlast the request.
func batches(statements []*sqlrun.Statement) (all []batch) {
	for len(statements) > 0 {
		n, parameters := 1, len(statements[0].Args)
		for n < len(statements) && statements[n].Prepares == statements[0].Prepares && parameters+len(statements[n].Args) <= parametersAtOnce {
			parameters += len(statements[n].Args)
			n++
		}
		all, statements = append(all, newBatch(statements[:n])), statements[n:]
	}
	return all
}

// A count follows each statement, since the driver's own includes the rows of
// triggers. One more comes first, to show that the batch was compiled.
const (
	countColumn = "decant_rows"
	selectCount = "SELECT @@ROWCOUNT AS " + countColumn + ";\n"
)

// placeholders matches quoted names too, so that nothing inside one is taken for a parameter.
var placeholders = lazy.Regexp(`\[(?:[^\]]|\]\])*\]|@p[0-9]+`)

// newBatch stops at any error: XACT_ABORT alone would go on after a trigger's RAISERROR.
func newBatch(statements []*sqlrun.Statement) batch {
	b := batch{statements: statements}
	var text strings.Builder
	text.WriteString("BEGIN TRY " + selectCount)
	line := 2
	for _, statement := range statements {
		text.WriteString(renumbered(statement, len(b.args)) + "; " + selectCount)
		b.lines = append(b.lines, line)
		line += 1 + strings.Count(statement.SQL, "\n")
		for _, arg := range statement.Args {
			if text, ok := arg.(string); ok {
				arg = mssql.NVarCharMax(text) // every other length would be compiled and cached anew
			}
			b.args = append(b.args, arg)
		}
	}
	b.text = text.String() + "END TRY BEGIN CATCH THROW; END CATCH"
	return b
}

func renumbered(statement *sqlrun.Statement, earlier int) string {
	if earlier == 0 || len(statement.Args) == 0 {
		return statement.SQL
	}
	return placeholders.ReplaceAllStringFunc(statement.SQL, func(match string) string {
		n, err := strconv.Atoi(strings.TrimPrefix(match, "@p"))
		if err != nil {
			return match
		}
		return "@p" + strconv.Itoa(earlier+n)
	})
}

// run says how many statements succeeded.
func (b batch) run(ctx context.Context, conn *sql.Conn) (int, error) {
	rows, err := conn.QueryContext(ctx, b.text, b.args...)
	if err != nil {
		return 0, b.blame(err)
	}
	defer rows.Close()
	done := 0
	for rows.Next() { // the count that comes first
	}
	for rows.NextResultSet() && done < len(b.statements) {
		counted, err := answer(rows, b.statements[done])
		if err != nil {
			return done, err
		}
		if counted {
			done++
		}
	}
	return done, cmp.Or(rows.Err(), rows.Close())
}

// blame says by its line which statement kept the batch from being compiled.
func (b batch) blame(err error) error {
	said := messages(err)
	if len(said) == 0 {
		return err
	}
	next, _ := slices.BinarySearch(b.lines, int(said[0].LineNo)+1)
	return b.statements[max(next-1, 0)].Refused(err)
}

// answer reads one result: the statement's rows, its count, or whatever a trigger selects.
func answer(rows *sql.Rows, statement *sqlrun.Statement) (counted bool, err error) {
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		switch {
		case columns[0] == countColumn:
			counted, err = true, rows.Scan(&statement.Changed)
		case statement.Targets != nil:
			err = statement.Take(rows.Scan)
		}
	}
	return counted, err
}
