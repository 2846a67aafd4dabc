package sqlite

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
)

func TestACursorIsInterruptedBetweenTwoRows(t *testing.T) {
	db := openFile(t, providers.Connection{URL: "sqlite:" + filepath.Join(t.TempDir(), "a.db")}, "")
	_, session, err := db.Backend.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close(true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const endless = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) SELECT n, n FROM numbers WHERE n = 1"
	cursor, err := session.(sqlrun.Sifter).Open(ctx, endless, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer cursor.Close(ctx)
	visited, err := cursor.Fetch(ctx, 2, func(sqlrun.StoredRow) error {
		cancel()
		return nil
	})
	if visited != 1 || err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Fatalf("visited %d rows and got the error %v, want 1 and an interruption", visited, err)
	}
}
