package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/big"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/decant/decant/examples/internal/shop"
)

var postgresBulk = bulkPath{
	open:    func(url string) (*sql.DB, error) { return sql.Open("pgx", url) },
	ready:   readyPostgres,
	stage:   stageLike,
	version: "SELECT 'PostgreSQL ' || current_setting('server_version')",
	begin:   "BEGIN",
	empty:   "TRUNCATE %s",
	analyze: "ANALYZE %s",
	settle:  "VACUUM ANALYZE %s",
}

// The parts of COPY's binary format.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	copyNull    = math.MaxUint32
)

// readyPostgres encodes the rows themselves, so that the server is all there is to wait for.
func readyPostgres(t table) (send, error) {
	types := pgtype.NewMap()
	tails := make([][]byte, len(t.tails))
	for i, tail := range t.converted(postgresValue) {
		for _, value := range tail {
			if value == nil {
				tails[i] = binary.BigEndian.AppendUint32(tails[i], copyNull)
				continue
			}
			kind, _ := types.TypeForValue(value)
			encoded, err := types.Encode(kind.OID, pgtype.BinaryFormatCode, value, []byte{})
			if err != nil {
				return nil, err
			}
			tails[i] = append(binary.BigEndian.AppendUint32(tails[i], uint32(len(encoded))), encoded...)
		}
	}
	return func(ctx context.Context, driverConn any, into string) error {
		reader, writer := io.Pipe()
		defer reader.Close()
		go func() { writer.CloseWithError(writeCopy(writer, t, tails)) }()
		conn := driverConn.(*stdlib.Conn).Conn().PgConn()
		_, err := conn.CopyFrom(ctx, reader, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", into, t.columnList()))
		return err
	}, nil
}

func postgresValue(value any) any {
	if cents, ok := value.(shop.Cents); ok {
		return pgtype.Numeric{Int: big.NewInt(int64(cents)), Exp: -2, Valid: true}
	}
	return value
}

func writeCopy(w io.Writer, t table, tails [][]byte) error {
	const idBytes = 8
	out := bufio.NewWriterSize(w, 64<<10) // keeps its first error for Flush
	fmt.Fprint(out, copyHeader)
	for id, tail := range t.rows() {
		row := binary.BigEndian.AppendUint16(out.AvailableBuffer(), uint16(len(t.columns)))
		row = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(row, idBytes), uint64(id))
		if _, err := out.Write(append(row, tails[tail]...)); err != nil {
			return err
		}
	}
	fmt.Fprint(out, copyTrailer)
	return out.Flush()
}
