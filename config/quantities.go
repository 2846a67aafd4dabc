package config

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

// parsed returns what parse makes of an argument, or else of its default.
func parsed[T any](b *block, a *language.Argument, wanted string, parse func(string) (T, bool)) (fallback T) {
	if v, ok := b.plain(a.Name, wanted); ok {
		if result, ok := parse(strings.TrimSpace(v.Text)); ok {
			return result
		}
		b.Invalid(a.Name, "This must be %s, and is %s.", wanted, v.Shown())
	}
	if a.Default != "" {
		fallback, _ = parse(a.Default) // a test parses every default
	}
	return fallback
}

func (b *block) Flag(name string) bool {
	return parsed(b, b.declared(name, language.Flag), "true or false", func(text string) (bool, bool) {
		return text == "true", text == "true" || text == "false"
	})
}

func (b *block) Integer(name string) int {
	a := b.declared(name, language.Integer)
	return parsed(b, a, "a "+a.Range(), func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && n >= a.Least && n <= cmp.Or(a.Most, math.MaxInt32)
	})
}

func (b *block) Duration(name string) time.Duration {
	a := b.declared(name, language.Duration)
	d := parsed(b, a, `a duration such as "90s", "1h" or "7d", or a number of seconds`, expr.ParseDuration)
	if d == 0 && !a.MayBeEmpty && b.Has(name) && b.Sure(name) {
		b.Invalid(name, "This must be longer than zero.")
	}
	return d
}

func (b *block) size(name string) int64 {
	return parsed(b, b.declared(name, language.Size), `a size such as "256MiB" or "2GB"`, func(text string) (int64, bool) {
		size, err := humanize.ParseBytes(text)
		return int64(size), err == nil && size > 0 && size < math.MaxInt64
	})
}

var rateUnits = map[string]string{
	"s": "1s", "sec": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m", "h": "1h", "hour": "1h", "d": "1d", "day": "1d",
}

func (b *block) rate(name string) providers.Rate {
	return parsed(b, b.declared(name, language.Rate), `a rate such as "10/s", "60/m" or "100/10s"`, func(text string) (providers.Rate, bool) {
		count, unit, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
		whole, fraction, _ := strings.Cut(count, ".")
		requests, err := strconv.Atoi(whole + fraction)
		per, ok := expr.ParseDuration(cmp.Or(rateUnits[unit], unit))
		if fraction != "" && requests > 0 { // 0.5/s is one in two seconds, not five at once in ten
			requests, per = 1, time.Duration(float64(per)*math.Pow10(len(fraction))/float64(requests))
		}
		return providers.Rate{Requests: requests, Per: per}, err == nil && requests > 0 && ok && per > 0
	})
}

func (b *block) zone(name string) *time.Location {
	return parsed(b, b.declared(name, language.Zone), `an IANA time zone such as "Europe/Berlin" or "UTC"`, func(text string) (*time.Location, bool) {
		zone, err := time.LoadLocation(text)
		return zone, err == nil && text != "" && text != "Local" // that would differ by machine
	})
}
