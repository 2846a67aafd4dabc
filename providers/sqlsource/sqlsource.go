// Package sqlsource reads documents from the first column of a query.
package sqlsource

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

type source struct {
	db      providers.Reader
	query   func(providers.Scope) (providers.Statement, error)
	format  format.Options
	secrets *secret.Set
}

// New returns a source that has one document for each row of query.
func New(db providers.Reader, query func(providers.Scope) (providers.Statement, error), o format.Options, secrets *secret.Set) providers.Source {
	// The database hands over text, whatever encoding an XML declaration in it still names.
	o.Encoding = "utf-8"
	return source{db, query, o, secrets}
}

func (s source) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	statement, err := s.query(fetch.Scope)
	if err != nil {
		return err
	}
	header := func(columns []string) error {
		if len(columns) == 0 {
			return errors.New("the query returns no columns: select the one that holds the documents")
		}
		return nil
	}
	reading := stored.Reading{Format: s.format, Secrets: s.secrets, Deliver: deliver}
	rows, nulls := 0, 0
	err = s.db.Query(ctx, statement, header, func(values []schema.Raw) error {
		rows++
		if values[0].IsNull() {
			nulls++
			return nil
		}
		return reading.Read(stored.Item{Body: strings.NewReader(values[0].Text), Origin: fmt.Sprintf("row %d of the query", rows)})
	})
	if nulls > 0 {
		stored.Observe(fetch, providers.Activity{Warning: fmt.Sprintf("the query's first column is NULL in %d of %d rows, which hold no document", nulls, rows)})
	}
	return err
}
