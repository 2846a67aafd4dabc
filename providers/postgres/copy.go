package postgres

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// Copy sends rows to a live table, whose columns need not have the declared types.
func (s *session) Copy(ctx context.Context, table schema.Table, rows sqlrun.Batches) error {
	name := s.db.QuoteTable(table.Name)
	format, err := s.formatFor(ctx, name, table.Columns)
	if err != nil {
		return err
	}
	return s.copy(ctx, name, table.Columns, format, rows)
}

// formatFor asks once for each table. The question locks it against changes until the transaction ends.
func (s *session) formatFor(ctx context.Context, table string, columns []schema.Column) (*copyFormat, error) {
	query := "SELECT " + s.db.QuoteColumns(columns) + " FROM " + table
	if format, ok := s.formats[query]; ok {
		return format, nil
	}
	err := s.withPgConn(func(conn *pgconn.PgConn) error {
		described, err := conn.Prepare(ctx, "", query, nil)
		if err != nil {
			return err
		}
		s.formats[query] = binaryFormat
		for i, field := range described.Fields {
			if !takesBinary(field.DataTypeOID, columns[i].Type) {
				s.formats[query] = textFormat
			}
		}
		return nil
	})
	return s.formats[query], err
}

func (s *session) withPgConn(use func(*pgconn.PgConn) error) error {
	return s.conn.Raw(func(conn any) error { return use(conn.(*stdlib.Conn).Conn().PgConn()) })
}

// copy takes as many statements as statement_timeout needs.
func (s *session) copy(ctx context.Context, table string, columns []schema.Column, format *copyFormat, batches sqlrun.Batches) error {
	statement := "COPY " + table + " (" + s.db.QuoteColumns(columns) + ") FROM STDIN" + format.option
	next, stop := iter.Pull2(batches)
	defer stop()
	ended := false
	writeSome := func(w io.Writer) error {
		started := time.Now()
		s.buffer = append(s.buffer[:0], format.header...)
		for !ended && (s.db.copyTime == 0 || time.Since(started) < s.db.copyTime) {
			rows, err, more := next()
			if err != nil {
				return err
			}
			ended = !more
			for i := range rows {
				s.buffer = format.appendRow(s.buffer, columns, rows[i].Values)
			}
			if _, err := w.Write(s.buffer); err != nil {
				return err
			}
			s.buffer = s.buffer[:0]
		}
		_, err := w.Write(append(s.buffer, format.trailer...))
		return err
	}
	for !ended {
		s.db.Trace(statement)
		err := s.withPgConn(func(conn *pgconn.PgConn) error { return copyFrom(ctx, conn, statement, writeSome) })
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	errCopyEnded = errors.New("the COPY ended before its rows")
	errNoRows    = errors.New("the rows could not be read")
)

// copyFrom runs a COPY of all that write writes, or of nothing if it fails.
func copyFrom(ctx context.Context, conn *pgconn.PgConn, statement string, write func(io.Writer) error) (err error) {
	reader, writer := io.Pipe()
	answer := make(chan error, 1)
	go func() {
		_, err := conn.CopyFrom(ctx, reader, statement)
		reader.CloseWithError(cmp.Or(err, errCopyEnded))
		answer <- err
	}()
	defer func() {
		writer.CloseWithError(errNoRows) // also after a panic; an earlier Close stands
		err = cmp.Or(err, <-answer)
	}()
	if err := write(writer); err != nil {
		return err
	}
	return writer.Close()
}
