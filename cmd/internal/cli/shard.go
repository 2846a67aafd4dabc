package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/internal/shard"
)

// shardStates is the folder of the shards' state files.
var shardStates = filepath.Join(".decant", "shards")

func shardFlag() cli.Flag {
	return &cli.StringFlag{Name: "shard", Usage: "With -load-only, load part `I/N` of the control rows, such as 0/4"}
}

// useShardState gives a shard a state file of its own, unless -state names one.
func (a *app) useShardState(cmd *cli.Command, text string) error {
	if cmd.IsSet("shard") && text == "" { // as from a variable that is not set
		return usageError(cmd, "-shard needs a value such as 0/4, for the first of four shards.")
	}
	s, err := shard.Parse(text)
	if s.IsSet() && !cmd.IsSet("state") {
		a.statePath = filepath.Join(shardStates, fmt.Sprintf("%d-of-%d.state.json", s.Index, s.Count))
	}
	return err
}

// warnOfUnseenShards keeps an earlier run's success from passing for that of the shards.
func (a *app) warnOfUnseenShards(statuses []runs.Status) {
	if warning := unseenShards(statuses); warning != "" {
		a.console.Warningf("%s", warning)
	}
}

// unseenShards says that statuses leave out shards, or is empty.
func unseenShards(statuses []runs.Status) string {
	isUnlogged := func(s runs.Status) bool { return !s.FromLog }
	if _, err := os.Stat(shardStates); err == nil && slices.ContainsFunc(statuses, isUnlogged) {
		return fmt.Sprintf("shards have run here, and this leaves them out, failures included: each has its own state file in %s. Set run_log = true in the database block", shardStates)
	}
	return ""
}
