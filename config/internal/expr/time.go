package expr

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/decant/decant/internal/lazy"
)

var (
	plainSeconds = lazy.Regexp(`^[0-9]+(\.[0-9]+)?$`)
	leadingDays  = lazy.Regexp(`^([0-9]+(?:\.[0-9]+)?)d(.*)$`)
)

// ParseDuration reads Go's durations, days, and plain seconds. None is negative.
func ParseDuration(text string) (time.Duration, bool) {
	if plainSeconds.MatchString(text) {
		text += "s"
	}
	var days time.Duration
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		hours, err := time.ParseDuration(match[1] + "h")
		if err != nil || hours > math.MaxInt64/24 {
			return 0, false
		}
		days, text = 24*hours, cmp.Or(match[2], "0")
	}
	rest, err := time.ParseDuration(text)
	return days + rest, err == nil && rest >= 0 && days+rest >= 0
}

// timeadd takes days too, as every other duration does.
var timeadd = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	size, negative := strings.CutPrefix(args[1].AsString(), "-")
	duration, ok := ParseDuration(strings.TrimPrefix(size, "+"))
	if !ok {
		return cty.NilVal, errors.New(`the duration must be written as in "90s", "-1h" or "7d"`)
	}
	if negative {
		duration = -duration
	}
	return stdlib.TimeAdd(args[0], cty.StringVal(duration.String()))
}, cty.String, cty.String)

var timecmp = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	a, errA := time.Parse(time.RFC3339, args[0].AsString())
	b, errB := time.Parse(time.RFC3339, args[1].AsString())
	return cty.NumberIntVal(int64(a.Compare(b))), errors.Join(errA, errB)
}, cty.String, cty.String)
