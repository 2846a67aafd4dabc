package main

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/decant/decant/examples/internal/shop"
)

var sqlServerBulk = bulkPath{
	open:        openSQLServer,
	ready:       readySQLServer,
	stage:       stageSQLServer,
	alwaysStage: true,
	warmsUp:     true,
	version:     "SELECT @@VERSION",
	begin:       "BEGIN TRANSACTION",
	empty:       "TRUNCATE TABLE %s",
}

func openSQLServer(url string) (*sql.DB, error) {
	settings, err := msdsn.Parse(url)
	if err != nil {
		return nil, err
	}
	settings.PacketSize = 16383 // the most that an encrypted connection allows
	return sql.OpenDB(mssql.NewConnectorConfig(settings)), nil
}

func stageSQLServer(t table) (name, create string) {
	columns := []string{t.columns[0] + " BIGINT"}
	for i, value := range t.tails[0] {
		kind := "NVARCHAR(255)"
		switch value.(type) {
		case int64:
			kind = "BIGINT"
		case bool:
			kind = "BIT"
		case shop.Cents:
			kind = "DECIMAL(38,2)" // Babelfish misreads narrower ones in a bulk copy
		case time.Time:
			kind = "DATETIME2"
		}
		columns = append(columns, t.columns[i+1]+" "+kind)
	}
	name = "#" + t.name
	return name, fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(columns, ", "))
}

func readySQLServer(t table) (send, error) {
	tails := t.converted(func(value any) any {
		switch value := value.(type) {
		case shop.Cents:
			return value.String()
		case string: // the driver sends bytes as they are
			encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(value))) // numbers always encode
			return encoded
		}
		return value
	})
	return func(ctx context.Context, driverConn any, into string) error {
		bulk := driverConn.(*mssql.Conn).CreateBulkContext(ctx, into, t.columns)
		bulk.Options.Tablock = true
		row := make([]any, len(t.columns))
		for id, tail := range t.rows() {
			row[0] = id
			copy(row[1:], tails[tail])
			if err := bulk.AddRow(row); err != nil {
				return err
			}
		}
		_, err := bulk.Done()
		return err
	}, nil
}
