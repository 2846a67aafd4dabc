package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/handover"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/state"
)

func (a *app) stateCommand() *cli.Command {
	return &cli.Command{
		Name:        "state",
		ArgsUsage:   "COMMAND",
		Usage:       "List, show or forget what the state remembers",
		Description: "The state remembers the tables that decant may drop, and each source's cursors. These commands need no configuration and no database.",
		UsageText:   "decant state list\ndecant state show table.orders\ndecant state rm table.orders",
		Commands: []*cli.Command{
			{
				Name:      "list",
				Usage:     "List the tables, and the sources that have cursors",
				UsageText: "decant state list",
				Action:    a.stateList,
			},
			{
				Name:      "show",
				ArgsUsage: "ADDRESS",
				Usage:     "Show a table as last applied, or a source's cursors",
				UsageText: "decant state show table.orders\ndecant state show -json source.orders",
				Flags:     []cli.Flag{a.jsonFlag(view.JSONDocument, "Print JSON")},
				Action:    a.stateShow,
			},
			{
				Name:      "rm",
				ArgsUsage: "ADDRESS...",
				Usage:     "Forget tables, and leave them in the database",
				Description: "Delete the table's block too, or the next apply adopts it again. For a source this forgets only the cursors in the state file, " +
					"and the database's checkpoints still hold. \"decant help apply\" has the flags that read a source again.",
				UsageText: "decant state rm table.orders table.order_items",
				Flags:     []cli.Flag{&cli.BoolFlag{Name: "dry-run", Usage: "Only say what would be forgotten"}, lockTimeoutFlag()},
				Action:    a.stateRemove,
			},
		},
	}
}

func (a *app) stateList(_ context.Context, cmd *cli.Command) error {
	file, err := state.Read(a.statePath)
	if err != nil {
		return err
	}
	for _, name := range addresses(file.State) {
		a.console.Printf("%s\n", a.console.Inline(name))
	}
	return nil
}

func (a *app) stateShow(_ context.Context, cmd *cli.Command) error {
	file, err := state.Read(a.statePath)
	if err != nil {
		return err
	}
	wanted, err := a.remembered(file.State, cmd.Args().First())
	if err != nil {
		return err
	}
	forget(&file.State, func(name string) bool { return !slices.Contains(wanted, name) })
	a.console.State(file.State)
	return nil
}

func (a *app) stateRemove(ctx context.Context, cmd *cli.Command) (err error) {
	file, err := a.lockState(ctx, cmd)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	unwanted, err := a.remembered(file.State, cmd.Args().Slice()...)
	if err != nil {
		return err
	}
	message := "Would forget %s.\n"
	if !cmd.Bool("dry-run") {
		forget(&file.State, func(name string) bool { return slices.Contains(unwanted, name) })
		if err := file.Save(); err != nil {
			return err
		}
		message = "Forgot %s. The database is unchanged.\n"
	}
	for _, name := range unwanted {
		a.console.Printf(message, name)
	}
	return nil
}

// lockState warns when it has to wait, so that the run does not seem stuck.
func (a *app) lockState(ctx context.Context, cmd *cli.Command) (*state.File, error) {
	wait := cmd.Duration("lock-timeout")
	if wait > time.Second {
		notice := time.AfterFunc(time.Second, func() {
			a.console.Warningf("waiting up to %s for another run to release %s", wait, a.statePath)
		})
		defer notice.Stop()
	}
	return state.Lock(ctx, a.statePath, commandName(cmd), wait)
}

// remembered returns the addresses in s that the arguments name. A module stands for all that is in it.
func (a *app) remembered(s state.State, arguments ...string) ([]string, error) {
	known := addresses(s)
	named, unknown := address.Expand(arguments, known)
	if len(unknown) > 0 {
		return nil, fmt.Errorf("%s has no %s.%s\n\"decant state list\" shows what it has", a.statePath, unknown[0], didYouMean(unknown[0], known))
	}
	return named, nil
}

func addresses(s state.State) []string {
	var all []string
	for _, db := range s.Databases {
		for _, table := range db.Tables {
			all = append(all, table.Address)
		}
		for id, stored := range db.Cursors {
			if cursors, _ := handover.Split(stored); !notes.Only(cursors) {
				all = append(all, address.Source.Read(id.Source).String())
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func forget(s *state.State, unwanted func(name string) bool) {
	for _, db := range s.Databases {
		db.Tables = slices.DeleteFunc(db.Tables, func(table state.Table) bool { return unwanted(table.Address) })
		for id, stored := range db.Cursors {
			if unwanted(address.Source.Read(id.Source).String()) {
				_, note := handover.Split(stored)
				db.Cursors[id] = note.Beside(nil)
			}
		}
	}
}
