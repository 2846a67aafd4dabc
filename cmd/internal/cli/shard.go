package cli

import (
	"github.com/urfave/cli/v3"

	"github.com/decant/decant/internal/shard"
)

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
		a.statePath = s.StateFile()
	}
	return err
}
