package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

const (
	accountLatency     = 100 * time.Millisecond
	paymentsPerAccount = 10
)

const shardsConfiguration = `
database "dw" { url = env("DATABASE_URL") }

source "http" "payments" {
  url         = "${env("API")}/payments"
  query       = { account = each.account, after = cursor.value }
  parallelism = 4
  control {
    query = "SELECT account FROM accounts"
  }
  cursor {
    path = "id"
    type = "number"
  }
}

table "payments" {
  source = source.payments
  mode   = "merge"
  key    = ["id"]
  column "id" { type = "BIGINT" }
  column "account" { type = "INT" }
  column "amount" { type = "DECIMAL(18,2)" }
}
`

func servePayments(w http.ResponseWriter, r *http.Request) {
	time.Sleep(accountLatency)
	account, _ := strconv.Atoi(r.FormValue("account")) // the check of the rows finds a wrong one
	records := make([]string, paymentsPerAccount)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id": %d, "account": %d, "amount": %[2]d.%02d}`, account*paymentsPerAccount+i, account, i)
	}
	fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
}

// reportShards times one process and the shards in turn. Every run must leave the same rows and cursors.
func (b bench) reportShards(ctx context.Context, out io.Writer, opts options) error {
	api := httptest.NewServer(http.HandlerFunc(servePayments))
	defer api.Close()
	providers := opts.databases
	if providers == nil {
		providers = []string{"postgres"}
	}
	for _, provider := range providers {
		samples, contents := map[int][]sample{}, map[string]bool{}
		for range opts.repeats {
			for _, shards := range []int{0, opts.shards} {
				db, drop, err := databasetest.Create(provider)
				if err != nil {
					return err
				}
				took, content, err := b.loadPayments(ctx, db, api.URL, opts.accounts, shards)
				if err := errors.Join(err, drop()); err != nil {
					return fmt.Errorf("%s: %w", provider, err)
				}
				samples[shards], contents[content] = append(samples[shards], sample{Result: binary.Result{Wall: took}}), true
			}
		}
		if len(contents) > 1 {
			return fmt.Errorf("%s: the runs left different rows or cursors", provider)
		}
		wall := func(s sample) time.Duration { return s.Wall }
		one, all := median(samples[0], wall), median(samples[opts.shards], wall)
		fmt.Fprintf(out, "%s, %s control rows, the median of %d: one process %s, %d shards %s, %.2f times as fast; rows and cursors identical\n",
			provider, humanize.Comma(int64(opts.accounts)), opts.repeats, seconds(one), opts.shards, seconds(all), one.Seconds()/all.Seconds())
	}
	return nil
}

// loadPayments times from the first process's start to the last one's end. With no shards it runs one without the flag.
func (b bench) loadPayments(ctx context.Context, db databasetest.Database, api string, accounts, shards int) (took time.Duration, content string, err error) {
	if err := listAccounts(ctx, db, accounts); err != nil {
		return 0, "", err
	}
	decant, err := createTables(ctx, b.decant, b.dir, []byte(shardsConfiguration), "DATABASE_URL="+db.URL, "API="+api)
	if err != nil {
		return 0, "", err
	}
	failures := make([]error, max(1, shards))
	var running sync.WaitGroup
	started := time.Now()
	for i := range failures {
		args := []string{"apply", "-auto-approve", "-load-only"}
		if shards > 0 {
			args = append(args, fmt.Sprintf("-shard=%d/%d", i, shards))
		}
		running.Go(func() { _, failures[i] = decant.Run(ctx, args...) })
	}
	running.Wait()
	took = time.Since(started)
	rows, rowsErr := digestOf(ctx, db, accounts*paymentsPerAccount, "SELECT id, account, amount FROM payments ORDER BY id")
	const notes = 1 // of what the rows were read with
	cursors, cursorsErr := digestOf(ctx, db, accounts+notes, "SELECT key_hash, control_key, cursor_value FROM _decant_checkpoints ORDER BY key_hash")
	return took, rows + cursors, errors.Join(append(failures, rowsErr, cursorsErr)...)
}

func listAccounts(ctx context.Context, db databasetest.Database, accounts int) error {
	_, err := db.DB.ExecContext(ctx, "CREATE TABLE accounts (account INT NOT NULL)")
	for account := 0; err == nil && account < accounts; account++ {
		_, err = db.DB.ExecContext(ctx, fmt.Sprintf("INSERT INTO accounts VALUES (%d)", account))
	}
	return err
}

// digestOf stands for the result of a query for three columns, which must have so many rows.
func digestOf(ctx context.Context, db databasetest.Database, want int, query string) (string, error) {
	rows, err := db.DB.QueryContext(ctx, query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	digest, count := sha256.New(), 0
	for ; rows.Next(); count++ {
		var row [3]string
		if err := rows.Scan(&row[0], &row[1], &row[2]); err != nil {
			return "", err
		}
		fmt.Fprintf(digest, "%q", row)
	}
	if rows.Err() == nil && count != want {
		return "", fmt.Errorf("%s yields %d rows, and should yield %d", query, count, want)
	}
	return string(digest.Sum(nil)), rows.Err()
}
