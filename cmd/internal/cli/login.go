package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v3"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/providers"
)

func (a *app) loginCommand() *cli.Command {
	return &cli.Command{
		Name:      "login",
		ArgsUsage: "[auth.NAME]",
		Usage:     "Sign in to an API in the browser",
		Description: `The browser step of an auth "oauth2" with grant = "authorization_code" or "device_code". ` +
			"The tokens go to the token file, where later runs find and renew them. The name is needed only when there are several such blocks.",
		UsageText: "decant login\ndecant login -no-browser auth.shop\ndecant login -each key=acme auth.crm",
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "no-browser", Usage: "Only print the address to visit"},
			&cli.StringSliceFlag{Name: "each", Usage: "Where the auth uses each, sign in for the control row with `COLUMN=VALUE`. Repeatable"},
		}, a.variableFlags()...),
		Action: a.login,
	}
}

func (a *app) login(ctx context.Context, cmd *cli.Command) error {
	cfg, err := a.loadConfig(config.Options{AllowNoTables: true})
	if err != nil {
		return err
	}
	auths, wanted := cfg.Auths, address.Typed(cmd.Args().First())
	isOutside := func(spec *providers.Auth) bool { return !strings.HasPrefix(spec.Address(), wanted+".") }
	if inModule := slices.DeleteFunc(slices.Clone(auths), isOutside); len(inModule) > 0 && strings.HasPrefix(wanted, "module.") {
		auths, wanted = inModule, ""
	}
	spec, err := browserAuth(auths, address.Auth.Read(wanted))
	if err != nil {
		// It may be in a module whose instances are not known.
		return cmp.Or(cfg.Demand(config.Use{Everything: true}), err)
	}
	if err := cfg.Demand(config.Use{Login: spec}); err != nil {
		return err
	}
	files := tlsFor(spec, cfg.Sources)
	spec, audience, err := a.tenantOf(ctx, cmd, cfg, spec)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	err = a.providers().http.LoginWithCode(ctx, spec, audience, files, func(url, code string) {
		if code != "" {
			a.console.Printf("On any device, open this address, and enter or confirm the code %s:\n\n  %s\n\nWaiting for you to sign in...\n", code, url)
			return
		}
		a.console.Printf("Sign in at this address, in a browser on this machine:\n\n  %s\n\nWaiting for the browser...\n", a.printable(ctx, url))
		if !cmd.Bool("no-browser") && isTerminal(os.Stdin) {
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			// It can block while the browser runs. If it fails, the printed address serves.
			go func() { _ = browser.OpenURL(url) }()
		}
	})
	if err != nil {
		return err
	}
	if spec.Tenant != "" {
		a.console.Successf("Signed in for %s. The tenants' tokens of %s are in %s.d.", strings.Join(audience, ", "), spec.Address(), spec.TokenFile)
		return nil
	}
	a.console.Successf("Signed in. The tokens of %s are in %s.", spec.Address(), spec.TokenFile)
	return nil
}

// tlsFor is the first tls block among the sources that use spec.
func tlsFor(spec *providers.Auth, sources []*config.Source) providers.TLS {
	for _, source := range sources {
		if h := source.HTTP; h != nil && h.Auth == spec && h.TLS != (providers.TLS{}) {
			return h.TLS
		}
	}
	return providers.TLS{}
}

// printable returns an address to print for url. If masking would break url, as with
// a sensitive client_id, it is a loopback address that redirects there until ctx ends.
func (a *app) printable(ctx context.Context, url string) string {
	if a.secrets.Scrub(url) == url {
		return url
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		a.console.Warningf("part of the address is masked, and decant cannot redirect to it: %v", err)
		return url
	}
	path := "/" + rand.Text()
	routes := http.NewServeMux()
	routes.Handle(path, http.RedirectHandler(url, http.StatusFound))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return "http://" + listener.Addr().String() + path
}

// browserAuth finds the auth at that address, or without one the only auth
// that has a browser step.
func browserAuth(auths []*providers.Auth, wanted address.Address) (*providers.Auth, error) {
	var found *providers.Auth
	var names []string
	for _, spec := range auths {
		own, usesBrowser := spec.Module.Address(address.Auth, spec.Label), auth.TraitsOf(spec).UsesBrowser
		switch {
		case own == wanted && usesBrowser:
			return spec, nil
		case own == wanted:
			return nil, fmt.Errorf(`%s needs no login: only an auth "oauth2" with grant = "authorization_code" or "device_code" has a browser step`, wanted)
		case usesBrowser:
			found, names = spec, append(names, address.Argument(own.String()))
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New(`nothing needs a login: the configuration has no auth "oauth2" with grant = "authorization_code" or "device_code"`)
	case wanted.Name != "":
		return nil, fmt.Errorf("there is no %s; name one of: %s", wanted, strings.Join(names, ", "))
	case len(names) > 1:
		return nil, fmt.Errorf("several auth blocks have a browser step; name one of: %s", strings.Join(names, ", "))
	}
	return found, nil
}
