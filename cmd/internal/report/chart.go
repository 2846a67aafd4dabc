package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/internal/words"
)

// A chart is drawn in units: each bar is one wide, and the tallest chartHeight high. The page stretches it.
const (
	chartHeight = 99
	minBars     = 12 // so that a first load is a bar and not a block
	lowestBar   = 2  // of a value above zero
)

// charts are the outcomes, rows and durations of some loads, over the time that all charts of a page share.
type charts struct {
	ID              string
	Bars            int
	Rows, Durations plot
	// Well, Warned and Failed are SVG paths.
	Well, Warned, Failed string
	Tips                 []string // for each bar
	From, Middle, To     string
	Summary              string
}

// plot is two SVG paths: bars, and a part of each.
type plot struct {
	Whole, Part string
	Top         string // the value of the tallest bar
}

// charts returns nil for a series without loads.
func (p *Past) charts(id string, s *series) *charts {
	if len(s.bars) == 0 {
		return nil
	}
	c := &charts{ID: id, Bars: max(minBars, p.barCount())}
	start := func(i int) time.Time { return p.barOf(p.now).Add(time.Duration(i+1-c.Bars) * steps[p.step]) }
	bars := make([]tally, c.Bars)
	var sum tally
	var mostRows int64
	for i := range bars {
		bars[i] = s.bars[start(i)]
		sum, mostRows = sum.plus(bars[i]), max(mostRows, bars[i].written+bars[i].unchanged)
		c.Tips = append(c.Tips, bars[i].tip(p.label(start(i))))
	}
	c.Rows = plot{
		Whole: path(bars, mostRows, func(t tally) int64 { return t.written + t.unchanged }),
		Part:  path(bars, mostRows, func(t tally) int64 { return t.written }),
		Top:   humanize.Comma(mostRows),
	}
	c.Durations = plot{
		Whole: path(bars, sum.longest, func(t tally) time.Duration { return t.longest }),
		Part:  path(bars, sum.longest, tally.mean),
		Top:   sum.duration(sum.longest),
	}
	// The worse is the taller, for those who cannot tell the colours apart.
	c.Well = path(bars, chartHeight, func(t tally) int64 { return t.share(t.loads, 40) })
	c.Warned = path(bars, chartHeight, func(t tally) int64 { return t.share(t.warned, 66) })
	c.Failed = path(bars, chartHeight, func(t tally) int64 { return t.share(t.failed, chartHeight) })
	c.From, c.Middle, c.To = p.label(start(0)), p.label(start(c.Bars/2)), p.label(start(c.Bars-1))
	c.Summary = sum.outcomes()
	return c
}

// path draws each bar as a line, which the page makes thick: a few bytes in place of an element.
func path[N ~int64](bars []tally, top N, value func(tally) N) string {
	var d strings.Builder
	for i, bar := range bars {
		if n := value(bar); n > 0 {
			fmt.Fprintf(&d, "M%d 0v-%d", i, max(lowestBar, int(math.Round(chartHeight*float64(n)/float64(top)))))
		}
	}
	return d.String()
}

func (p *Past) label(start time.Time) string {
	switch step := steps[p.step]; {
	case step < day:
		return start.Format("Jan 2 15:04")
	case step == day:
		return start.Format("Jan 2")
	}
	return start.Format("Jan 2, 2006")
}

// barWords says what a bar stands for.
func (p *Past) barWords() string {
	switch step := steps[p.step]; {
	case step >= day:
		return words.Count(int(step/day), "day")
	case step >= time.Hour:
		return words.Count(int(step/time.Hour), "hour")
	default:
		return words.Count(int(step/time.Minute), "minute")
	}
}

// share is the height for some of t's loads, given that for all. One in thousands still shows.
func (t tally) share(some, all int) int64 {
	const least = 20
	if some == 0 {
		return 0
	}
	return int64(least + (all-least)*some/t.loads)
}

func (t tally) tip(when string) string {
	if t.loads == 0 {
		return ""
	}
	return fmt.Sprintf("%s: %s\n%s written, %s unchanged\nmean %s, longest %s",
		when, t.outcomes(), humanize.Comma(t.written), humanize.Comma(t.unchanged), t.duration(t.mean()), t.duration(t.longest))
}

func (t tally) outcomes() string {
	text := words.Count(t.loads, "load")
	if t.failed > 0 {
		text += ", " + humanize.Comma(int64(t.failed)) + " did not succeed"
	}
	if t.warned > 0 {
		text += ", " + humanize.Comma(int64(t.warned)) + " warned"
	}
	return text
}

// duration spells one of t's durations, which it lacks if no load was seen to end.
func (t tally) duration(d time.Duration) string {
	if t.timed == 0 {
		return none
	}
	if d >= time.Minute {
		return runs.Age(d)
	}
	return view.Duration(d)
}
