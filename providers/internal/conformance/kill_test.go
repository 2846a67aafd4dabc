package conformance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// victimVariable turns the test binary into a process to kill. It holds a provider and a URL.
const victimVariable = "DECANT_CONFORMANCE_VICTIM"

// beVictim takes the lock, and stops just short of committing a replace.
func beVictim(setting string) error {
	provider, url, _ := strings.Cut(setting, " ")
	ctx := context.Background()
	db, err := openers[provider](ctx, providers.Connection{URL: url, LockTimeout: time.Minute, Trace: func(statement string) {
		if statement == "COMMIT" {
			fmt.Println("ready")
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}
	}})
	if err != nil {
		return err
	}
	release, err := db.Lock(ctx, time.Minute)
	if err != nil {
		return err
	}
	table := schema.Table{Name: db.Resolve(schema.Name{Table: "killed"}), Columns: []schema.Column{{Name: "id", Type: schema.Type{Kind: schema.Int}}}}
	rows := &memoryRows{rows: [][]providers.Row{{{Values: []schema.Value{{Int: 2, Valid: true}}}}}}
	if _, err = db.Load(ctx, providers.Load{Targets: into(table, providers.Replace), Rows: rows}); err != nil {
		return err
	}
	return release()
}

func TestAKillLeavesTheOldRowsAndNoLock(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("killed", "id INT")
		f.load(into(table, providers.Append), lines("1"))
		self, err := os.Executable()
		f.must(err)
		victim := exec.CommandContext(f.Context(), self)
		victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+f.Provider+" "+f.URL), os.Stderr
		_, err = victim.StdinPipe()
		f.must(err)
		output, err := victim.StdoutPipe()
		f.must(err)
		f.must(victim.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		f.must(err)
		_, err = f.db.Lock(f.Context(), 0)
		f.refuses(err, "another apply")

		f.must(victim.Process.Kill())
		_ = victim.Wait()
		release, err := f.db.Lock(f.Context(), time.Minute)
		f.must(err)
		f.must(release())
		f.holds(table, "1")
	})
}
