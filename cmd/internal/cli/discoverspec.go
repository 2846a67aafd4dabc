package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/each"
)

// errListed ends a discover that was only asked what a document describes.
var errListed = errors.New("the endpoints are listed")

// checkSpecFlags refuses what makes no sense beside -spec.
func checkSpecFlags(cmd *cli.Command) error {
	switch flags := given(cmd, "records", "format", "no-header", "sheet"); {
	case strings.HasPrefix(cmd.String("spec"), "-"):
		return usageError(cmd, "-spec needs the document, as in -spec=openapi.yaml or -spec=https://HOST/SERVICE/$metadata.")
	case len(flags) > 0:
		return usageError(cmd, "%s cannot be used with -spec, as each endpoint has its own.", flags[0])
	case cmd.Args().Present() && !strings.Contains(cmd.Args().First(), "://"):
		return usageError(cmd, "With -spec, the argument is the API's address, and begins with https:// or http://. Choose endpoints with -filter.")
	}
	return nil
}

// chooseEndpoints narrows a document's endpoints by -filter and -pick. Without -out it lists them instead.
func (a *app) chooseEndpoints(ctx context.Context, cmd *cli.Command, doc *apidoc.Document) (choices []apidoc.Choice, err error) {
	choices = each.Map(doc.Endpoints, (*apidoc.Endpoint).Whole)
	if terms := filterTerms(cmd.StringSlice("filter")); len(terms) > 0 {
		choices, err = doc.Match(terms)
	}
	switch {
	case err != nil:
		return nil, err
	case cmd.Bool("pick"):
		return a.console.PickEndpoints(ctx, os.Stdin, choices)
	case cmd.String("out") != "":
		return choices, nil
	}
	a.console.Endpoints(doc, choices)
	if cmd.IsSet("filter") {
		a.console.Printf("Add -out=FILE.hcl to sample these, and write their configuration.\n")
	} else {
		a.console.Printf("Choose some with -filter=NAME,NAME or -pick, and add -out=FILE.hcl to write their configuration.\n")
	}
	return nil, errListed
}

// filterTerms splits at commas, but not within a query.
func filterTerms(filters []string) (terms []string) {
	for _, filter := range filters {
		names, query, hasQuery := strings.Cut(filter, "?")
		terms = append(terms, strings.FieldsFunc(names, func(r rune) bool { return r == ',' })...)
		if hasQuery && len(terms) > 0 {
			terms[len(terms)-1] += "?" + query
		}
	}
	return terms
}

// discoverSpec is discover with -spec.
func (a *app) discoverSpec(ctx context.Context, cmd *cli.Command, opts engine.DiscoverOptions) error {
	opts.Choose = func(doc *apidoc.Document) ([]apidoc.Choice, error) { return a.chooseEndpoints(ctx, cmd, doc) }
	e := a.newEngine(nil, nil)
	found, err := e.Discover(ctx, opts)
	if errors.Is(err, errListed) {
		return e.Close()
	} else if err != nil {
		return errors.Join(withFlagAdvice(err), e.Close())
	}
	a.console.Surveyed(found)
	return errors.Join(a.writeDraft(cmd.String("out"), found), e.Close())
}
