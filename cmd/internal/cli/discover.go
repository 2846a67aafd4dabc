package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func (a *app) discoverCommand() *cli.Command {
	return &cli.Command{
		Name:      "discover",
		ArgsUsage: "[URL | FILE | 'curl …' | - | source.NAME]",
		Usage:     "List an API's or a file's fields, and draft the tables that load them",
		Description: "Samples the first pages, and works out the format, the record list, the pagination, the types and the keys. " +
			"A draft never overwrites a file, and reads its secrets from environment variables. source.NAME samples a declared source with its own auth and paging. " +
			"A curl command, or - for one on standard input, is read and never run. " +
			"With -spec, it lists or drafts the endpoints of an API's own document, and the argument, if any, is the API's address.",
		UsageText: `decant discover https://shop.example/orders
decant discover -out=shop.hcl -token-env=SHOP_TOKEN https://shop.example/orders
decant discover -out=prices.hcl -pick prices.csv
decant discover -out=shop.hcl - < curl.txt
decant discover -filter=address source.orders
decant discover -update source.orders
decant discover -out=orders.hcl -table=dbo.Orders source.orders
decant discover -spec=https://shop.example/openapi.json -filter=/orders,/customers -out=shop.hcl`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "Write the draft to `FILE`, which must be new and end in .hcl"},
			&cli.StringFlag{Name: "spec", Usage: "Go by the OpenAPI document, or OData $metadata, at `URL` or in a file"},
			&cli.BoolFlag{Name: "update", Usage: "Add columns for new fields to the blocks of the source's tables"},
			&cli.StringFlag{Name: "table", Usage: "Draft the block of the existing table `SCHEMA.NAME` for the source"},
			&cli.StringSliceFlag{Name: "filter", Usage: "Keep to the fields whose path holds `TEXT`, and their keys; with -spec, to these endpoints"},
			&cli.BoolFlag{Name: "pick", Usage: "Choose the fields, or with -spec the endpoints, for -out from a checklist"},
			&cli.StringFlag{Name: "name", Usage: "Call the source and its top table `NAME`"},
			&cli.StringFlag{Name: "token-env", Usage: "Send the bearer token that the environment variable `NAME` holds"},
			&cli.StringFlag{Name: "auth", Usage: "Sign in by the folder's auth block `NAME`"},
			&cli.StringSliceFlag{Name: "header", Usage: "Send a header, `'NAME: VALUE'`. Repeatable"},
			&cli.IntFlag{Name: "pages", Usage: "Read up to `N` pages or files", Value: 100},
			&cli.StringFlag{Name: "records", Usage: "Take the records from `PATH`, such as '$.data[*]'"},
			&cli.StringFlag{Name: "format", Usage: "Read it as `FORMAT`: json, ndjson, xml, csv, xlsx or text"},
			&cli.StringFlag{Name: "encoding", Usage: "Read it in the encoding `NAME`, such as windows-1252"},
			&cli.StringFlag{Name: "sheet", Usage: "Read the sheet `NAME` of a workbook"},
			&cli.BoolFlag{Name: "no-header", Usage: "Take the first line of a table for a record"},
			allowSendFlag(),
		}, a.variableFlags()),
		Action: a.discover,
	}
}

func (a *app) discover(ctx context.Context, cmd *cli.Command) error {
	opts, err := discoverOptions(cmd)
	if err != nil {
		return err
	}
	out := cmd.String("out")
	if err := checkDraftFile(cmd, out); err != nil {
		return err
	}
	if opts.Update {
		return a.discoverUpdate(ctx, cmd, opts)
	}
	var cfg *config.Config
	if opts.Source != "" {
		cfg, err = a.loadConfig(config.Options{AllowNoTables: true})
		if err != nil {
			return err
		}
	} else if err := a.readFolder(&opts); err != nil {
		return err
	}
	if opts.Spec != "" {
		return a.discoverSpec(ctx, cmd, opts)
	}
	e := a.newEngine(cfg, nil)
	found, err := e.Discover(ctx, opts)
	if err != nil && opts.Source == "" {
		err = withFlagAdvice(err)
	}
	if err := errors.Join(withSendAdvice(err), e.Close()); err != nil {
		return err
	}
	if err := a.chooseFields(ctx, cmd, found); err != nil {
		return err
	}
	a.console.Discovery(found)
	return a.writeDraft(out, found)
}

// writeDraft follows the warnings with the file, or with how to get it.
func (a *app) writeDraft(out string, found *engine.Discovery) error {
	for _, warning := range found.Warnings {
		a.console.Warningf("%s", warning)
	}
	if out == "" {
		a.console.Printf("Add -out=%s.hcl to write the configuration.\n", found.Draft.Tables[0].Label)
		return nil
	}
	if err := writeFile(out, os.O_EXCL, found.Draft.HCL()); err != nil {
		return err
	}
	a.console.Drafted(out, found)
	return nil
}

// readFolder finds what a draft for a URL can use again. A folder that is empty or has mistakes offers nothing.
func (a *app) readFolder(opts *engine.DiscoverOptions) error {
	if !strings.Contains(opts.Target+opts.Spec, "://") {
		return nil
	}
	cfg, diagnostics := config.Load(config.Options{
		Dir: opts.Dir, Environ: opts.Environ, Variables: a.variables, Secrets: a.secrets, OnDemand: true, AllowNoTables: true, Folder: &opts.Folder,
	})
	if cfg == nil && opts.Auth != "" {
		a.console.Diagnostics(diagnostics)
		return errReported
	}
	if declared, _ := config.DeclaredNames(opts.Dir); cfg == nil && len(declared["auth"]) > 0 {
		a.console.Warningf("the folder's configuration has mistakes, so its auth blocks are not used; decant validate shows them")
	}
	return nil
}

// withFlagAdvice names the flag to use where an error's advice is for a source
// block, which does not exist yet.
func withFlagAdvice(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "`encoding`"):
		return fmt.Errorf("%w\nWith discover, that is -encoding=NAME", err)
	case strings.Contains(text, "an auth block"):
		return fmt.Errorf("%w\nWith discover, send a bearer token by -token-env=NAME, or a key by -header='NAME: VALUE', or name an auth block by -auth=NAME", err)
	}
	return err
}

func discoverOptions(cmd *cli.Command) (opts engine.DiscoverOptions, err error) {
	opts = engine.DiscoverOptions{
		Target:    cmd.Args().First(),
		Dir:       filepath.Dir(cmd.String("out")),
		Name:      cmd.String("name"),
		Pages:     cmd.Int("pages"),
		Format:    format.Name(strings.ToLower(cmd.String("format"))),
		Records:   cmd.String("records"),
		Encoding:  cmd.String("encoding"),
		TokenEnv:  cmd.String("token-env"),
		Environ:   os.Environ(),
		AllowSend: cmd.Bool("allow-send"),
		NoHeader:  cmd.Bool("no-header"),
		Sheet:     cmd.String("sheet"),
		Auth:      cmd.String("auth"),
		Spec:      cmd.String("spec"),
		Update:    cmd.Bool("update"),
		Table:     cmd.String("table"),
	}
	for _, header := range cmd.StringSlice("header") {
		name, value, _ := strings.Cut(header, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || value == "" {
			return opts, usageError(cmd, "-header takes a name and a value, as in -header='X-Api-Key: VALUE'.")
		}
		opts.Headers = append(opts.Headers, providers.Param{Name: name, Value: value})
	}
	if opts.Pages < 1 {
		return opts, usageError(cmd, "-pages must be at least 1.")
	}
	if opts.Spec != "" {
		return opts, cmp.Or(checkDeclaredFlags(cmd, opts), checkSpecFlags(cmd))
	}
	if err := expectArguments(cmd, strings.Trim(cmd.ArgsUsage, "[]")); err != nil {
		return opts, err
	}
	if err := readCurl(cmd, &opts); err != nil {
		return opts, err
	}
	// A file may be called source.json.
	if _, err := os.Stat(opts.Target); err != nil && address.Source.Matches(address.Typed(opts.Target)) {
		opts.Source, opts.Target = address.Typed(opts.Target), ""
		if flags := given(cmd, "token-env", "header", "auth", "records", "format", "encoding", "sheet"); len(flags) > 0 {
			return opts, usageError(cmd, "%s cannot be used with a declared source; set that in its block.", flags[0])
		}
	} else if flags := given(cmd, "token-env", "header", "auth"); len(flags) > 0 && !strings.Contains(opts.Target, "://") {
		return opts, usageError(cmd, "%s needs a URL that begins with https:// or http://.", flags[0])
	}
	return opts, checkDeclaredFlags(cmd, opts)
}

// checkDraftFile refuses, before anything is sent, what could not be written or would not be read.
func checkDraftFile(cmd *cli.Command, out string) error {
	switch _, err := os.Lstat(out); {
	case cmd.Bool("pick") && out == "" && !cmd.Bool("update"):
		return usageError(cmd, "-pick needs -out=FILE, to write the choice to.")
	case cmd.Bool("pick") && (!isTerminal(os.Stdin) || !isTerminal(os.Stdout)):
		return usageError(cmd, "-pick needs a terminal. Without one, choose with -filter, or delete columns from the file.")
	case out == "":
	case err == nil:
		return fmt.Errorf("%s exists, and discover overwrites nothing; choose another name, or delete it", out)
	case !strings.HasSuffix(out, ".hcl") || strings.HasSuffix(out, ".vars.hcl"):
		return usageError(cmd, "-out needs a name that ends in .hcl, and not in .vars.hcl, or decant would not read the file.")
	}
	return nil
}

func (a *app) chooseFields(ctx context.Context, cmd *cli.Command, found *engine.Discovery) error {
	if filters := cmd.StringSlice("filter"); len(filters) > 0 {
		filter := filters[len(filters)-1] // only -spec takes several
		matches := func(f engine.DiscoveredField) bool { return view.FieldMatches(f, filter) }
		if !slices.ContainsFunc(found.Fields, matches) {
			return fmt.Errorf("none of the %s has %q in its path; leave -filter out to see them all", words.Count(len(found.Fields), "field"), filter)
		}
		found.Keep(matches)
	}
	if cmd.Bool("pick") {
		ticked, err := a.console.Pick(ctx, os.Stdin, found.Fields)
		if err != nil {
			return err
		}
		found.Keep(func(f engine.DiscoveredField) bool { return ticked[f] })
	}
	return nil
}
