package sqlserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"
	"golang.org/x/sync/errgroup"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

func (s *session) Bulk(ctx context.Context, name string, stage sqlrun.Stage, rows sqlrun.Batches) ([]*sqlrun.Statement, error) {
	names := each.Map(stage.Columns, func(c schema.Column) string { return c.Name })
	// The driver sends these three.
	s.db.Trace("SET FMTONLY ON")
	s.db.Trace("SELECT * FROM " + name + " SET FMTONLY OFF")
	s.db.Trace("INSERT BULK " + name + " (" + strings.Join(names, ", ") + ") WITH (KEEP_NULLS, TABLOCK)")
	encoder := newRowEncoder(stage.Columns)
	err := s.conn.Raw(func(conn any) error {
		bulk := conn.(connection).CreateBulkContext(ctx, name, names)
		bulk.Options = mssql.BulkOptions{KeepNulls: true, Tablock: true}
		return bulkCopy(ctx, bulk, encoder, rows)
	})
	return checkCodePages(name, stage, encoder.beyondASCII), err
}

// bulkCopy leaves the connection in mid-message after an error, since a bulk
// copy cannot be aborted. The session is discarded then, and the rows with it.
//
// The driver can take longer over a row than the server does, so it has a
// goroutine to itself, and the next rows are read and encoded meanwhile.
func bulkCopy(ctx context.Context, bulk *mssql.Bulk, encoder *rowEncoder, batches sqlrun.Batches) error {
	chunks := make(chan []any) // unbuffered, so that a chunk is done with once the next is taken
	var sent int64
	sender, sending := errgroup.WithContext(ctx)
	sender.Go(func() (err error) {
		sent, err = addRows(bulk, chunks, len(encoder.columns))
		return err
	})
	unsent := feed(sending, chunks, encoder, batches)
	if err := cmp.Or(sender.Wait(), unsent); err != nil {
		return err
	}
	copied, err := bulk.Done()
	if err == nil && copied != sent {
		return fmt.Errorf("the server took %d of the %d rows sent", copied, sent)
	}
	return err
}

// addRows turns a panic of the driver's into an error, since the load cannot catch one on this goroutine.
func addRows(bulk *mssql.Bulk, chunks <-chan []any, columns int) (added int64, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the driver cannot send a row: %v", cause)
		}
	}()
	for chunk := range chunks {
		for row := range slices.Chunk(chunk, columns) {
			if err := bulk.AddRow(row); err != nil {
				return added, err
			}
			added++
		}
	}
	return added, nil
}

// feed encodes all rows into chunks, which it closes.
func feed(ctx context.Context, chunks chan<- []any, encoder *rowEncoder, batches sqlrun.Batches) error {
	defer close(chunks)
	for rows, err := range batches {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for len(rows) > 0 {
			chunk, taken := encoder.encode(rows)
			select {
			case chunks <- chunk:
				rows = rows[taken:]
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
