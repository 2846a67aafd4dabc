package postgres

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

func (s *session) Send(ctx context.Context, statements []*sqlrun.Statement) (done int, err error) {
	err = s.conn.Raw(func(conn any) error {
		done, err = s.db.pipeline(ctx, conn.(*stdlib.Conn).Conn(), statements...)
		return err
	})
	return done, err
}

// pipeline sends statements in one round trip. The server skips all that follow an error.
func (db *database) pipeline(ctx context.Context, conn *pgx.Conn, statements ...*sqlrun.Statement) (done int, err error) {
	var batch pgconn.Batch
	var builder pgx.ExtendedQueryBuilder
	for _, statement := range statements {
		db.Trace(statement.SQL)
		if err := builder.Build(conn.TypeMap(), nil, statement.Args); err != nil {
			return 0, statement.Refused(err)
		}
		batch.ExecParams(statement.SQL, builder.ParamValues, nil, builder.ParamFormats, nil)
	}
	results := conn.PgConn().ExecBatch(ctx, &batch)
	for err == nil && results.NextResult() {
		err = answer(conn, results.ResultReader(), statements[done])
		if err == nil {
			done++
		}
	}
	return done, cmp.Or(err, results.Close())
}

func answer(conn *pgx.Conn, result *pgconn.ResultReader, statement *sqlrun.Statement) (err error) {
	scan := func(targets ...any) error {
		return pgx.ScanRow(conn.TypeMap(), result.FieldDescriptions(), result.Values(), targets...)
	}
	for err == nil && statement.Targets != nil && result.NextRow() {
		err = statement.Take(scan)
	}
	tag, closeErr := result.Close()
	statement.Changed = tag.RowsAffected()
	return cmp.Or(err, closeErr)
}

// Insert stores the same values as Bulk. They go as text, which the server reads as each column's type.
func (s *session) Insert(name string, stage sqlrun.Stage, rows []providers.Row) []*sqlrun.Statement {
	if len(rows) == 0 {
		return []*sqlrun.Statement{analyze(name, stage)}
	}
	insert := &sqlrun.Statement{}
	tuples := sqlrun.Join(rows, func(row providers.Row) string {
		cells := make([]string, len(row.Values))
		for i, value := range row.Values {
			insert.Args = append(insert.Args, parameter(value, stage.Columns[i].Type))
			cells[i] = fmt.Sprintf("$%d", len(insert.Args))
		}
		return "(" + strings.Join(cells, ", ") + ")"
	})
	insert.SQL = "INSERT INTO " + name + " VALUES " + tuples
	return []*sqlrun.Statement{insert, analyze(name, stage)}
}

func parameter(v schema.Value, t schema.Type) any {
	if !v.Valid {
		return nil
	}
	return asText(v, t)
}

// asText spells a value that is not NULL for the server to read.
func asText(v schema.Value, t schema.Type) string {
	switch t.Kind {
	case schema.VarBinary:
		return `\x` + hex.EncodeToString([]byte(v.Text))
	case schema.Time, schema.DateTime, schema.DateTime2, schema.DateTimeOffset:
		v.Int -= v.Int % ticksPerMicrosecond // the server would round
	}
	return v.Format(t)
}
