package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/databasetest"
)

const lineFormat = "%-16s %10s %10s %6s %6s %11s %10s %12s\n"

// report measures one database, and prints each line as soon as it is known.
func (b bench) report(ctx context.Context, out io.Writer, db databasetest.Database, opts options) error {
	var version string
	if err := db.DB.QueryRowContext(ctx, bulkPaths[db.Provider].version).Scan(&version); err != nil {
		return err
	}
	version, _, _ = strings.Cut(version, "\n")
	fmt.Fprintf(out, "\n%s: %s\n", db.Provider, strings.TrimSpace(version))
	fmt.Fprintf(out, lineFormat, "mode", "decant", "floor", "ratio", "target", "rows/s", "CPU", "peak memory")
	for _, s := range scenarios {
		if !chosen(opts.modes, s.name) {
			continue
		}
		if err := b.reportScenario(ctx, out, db, s, opts); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b bench) reportScenario(ctx context.Context, out io.Writer, db databasetest.Database, s scenario, opts options) error {
	catalog := served(cmp.Or(s.orders, opts.orders))
	samples, err := b.measure(ctx, db, s, catalog, opts.repeats)
	if err != nil {
		return err
	}
	if s.few {
		catalog.Orders = fewOrders
	}
	whole := summarize(samples)
	if !bulkPaths[db.Provider].warmsUp || s.beforeFloor == nil || catalog.Orders < ordersPerPage {
		printLine(out, s.name, s.target, rowCount(catalog.Orders), whole)
		return nil
	}
	printLine(out, s.name, "", rowCount(catalog.Orders), whole)
	// Each side is let off what it takes for next to no rows, on connections that are as new.
	// For decant that is also its start and its plan.
	samples, err = b.measure(ctx, db, s, served(smallOrders), opts.repeats)
	if err != nil {
		return err
	}
	warmUp := summarize(samples)
	if warmUp.Wall >= whole.Wall || warmUp.floor >= whole.floor {
		fmt.Fprintln(out, "  too few orders to tell their time from the warm-up")
		return nil
	}
	whole.Wall, whole.CPU, whole.floor = whole.Wall-warmUp.Wall, whole.CPU-warmUp.CPU, whole.floor-warmUp.floor
	printLine(out, "  less warm-up", cmp.Or(s.tdsTarget, s.target), rowCount(catalog.Orders), whole)
	return nil
}

// summarize takes the median of each time, and the highest memory.
func summarize(samples []sample) (summary sample) {
	summary.Wall = median(samples, func(s sample) time.Duration { return s.Wall })
	summary.CPU = median(samples, func(s sample) time.Duration { return s.CPU })
	summary.floor = median(samples, func(s sample) time.Duration { return s.floor })
	summary.PeakMemory = slices.Max(each.Map(samples, func(s sample) int64 { return s.PeakMemory }))
	return summary
}

func printLine(out io.Writer, name, target string, rows int64, s sample) {
	floor, ratio, memory := "-", "-", "-"
	if s.floor > 0 {
		floor, ratio = seconds(s.floor), fmt.Sprintf("%.2f", s.Wall.Seconds()/s.floor.Seconds())
	}
	if s.PeakMemory > 0 {
		memory = fmt.Sprintf("%.0f MB", megabytes(s.PeakMemory))
	}
	speed := humanize.Comma(int64(float64(rows) / s.Wall.Seconds()))
	fmt.Fprintf(out, lineFormat, name, seconds(s.Wall), floor, ratio, cmp.Or(target, "-"), speed, seconds(s.CPU), memory)
}

func median(samples []sample, of func(sample) time.Duration) time.Duration {
	values := each.Map(samples, of)
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f s", d.Seconds()) }

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }
