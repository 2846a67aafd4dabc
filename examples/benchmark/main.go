// Benchmark times the real decant command on each reachable database, against
// the floor: the same rows, ready-made, through the driver's fastest bulk path.
// docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

type options struct {
	orders, repeats  int
	databases, modes []string // nil is all
	trips            bool
	delay            time.Duration
	shards, accounts int
	profiles         string
}

func main() {
	opts := options{}
	flag.IntVar(&opts.orders, "orders", 200_000, "how many orders, of four rows each")
	flag.IntVar(&opts.repeats, "repeats", 3, "runs of each measurement; the median counts")
	flag.BoolVar(&opts.trips, "trips", false, "count the round trips of small runs on each server, in place of timing large ones")
	flag.DurationVar(&opts.delay, "delay", 30*time.Millisecond, "what -trips adds to each round trip")
	flag.IntVar(&opts.shards, "shards", 0, "time a load that waits for its API, in one process and in this many shards, in place of large runs")
	flag.IntVar(&opts.accounts, "accounts", 2000, "the control rows of -shards")
	flag.StringVar(&opts.profiles, "profile", "", "leave a CPU profile of each of decant's runs in this `folder`")
	listFlag(&opts.databases, "database", databasetest.Providers)
	listFlag(&opts.modes, "mode", scenarioNames())
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func listFlag(list *[]string, name string, choices []string) {
	known := strings.Join(choices, ",")
	flag.Func(name, "a `list` of some of "+known+" (default all)", func(text string) error {
		for choice := range strings.SplitSeq(text, ",") {
			if !slices.Contains(choices, choice) {
				return fmt.Errorf("%q is not one of %s", choice, known)
			}
			*list = append(*list, choice)
		}
		return nil
	})
}

func chosen(list []string, name string) bool { return list == nil || slices.Contains(list, name) }

func (opts options) build(ctx context.Context, dir string) (binary.Decant, error) {
	if opts.profiles != "" {
		return binary.BuildProfiled(ctx, dir, opts.profiles)
	}
	return binary.Build(ctx, dir)
}

func run(ctx context.Context, out io.Writer, opts options) error {
	if opts.orders < 1 || opts.repeats < 1 {
		return errors.New("-orders and -repeats must be at least 1")
	}
	dir, err := os.MkdirTemp("", "decant-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	decant, err := opts.build(ctx, dir)
	if err != nil {
		return err
	}
	b := bench{decant: decant, dir: dir, apis: map[int]*httptest.Server{}}
	defer b.close()
	if opts.trips {
		return b.reportTrips(ctx, out, opts)
	}
	if opts.shards > 0 {
		return b.reportShards(ctx, out, opts)
	}

	fmt.Fprintf(out, "%s orders, %s rows; the median of %d; %s/%s, %d processors, %s\n",
		humanize.Comma(int64(opts.orders)), humanize.Comma(rowCount(opts.orders)), opts.repeats,
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, provider := range databasetest.Providers {
		if !chosen(opts.databases, provider) {
			continue
		}
		db, drop, err := databasetest.Create(provider)
		if errors.Is(err, databasetest.ErrNoServer) && opts.databases == nil {
			fmt.Fprintf(out, "\n%s: NOT MEASURED, %v\n", provider, err)
			continue
		}
		if err == nil {
			err = errors.Join(b.report(ctx, out, db, opts), drop())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", provider, err)
		}
	}
	return nil
}
