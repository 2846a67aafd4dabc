package config

import (
	"strconv"
	"time"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
)

// windowStep is the fields of a Cursor that window gives.
type windowStep struct {
	length time.Duration
	months int
}

func (b *block) windowStep() windowStep {
	const wanted = `a duration longer than zero such as "1h" or "7d", or whole months or years such as "1mo" or "1y"`
	return parsed(b, b.declared("window", language.Duration), wanted, parseWindow)
}

var calendarStep = lazy.Regexp(`^([1-9]\d?)(mo|y)$`)

func parseWindow(text string) (windowStep, bool) {
	match := calendarStep.FindStringSubmatch(text)
	if match == nil {
		length, ok := expr.ParseDuration(text)
		return windowStep{length: length}, ok && length > 0
	}
	months, _ := strconv.Atoi(match[1]) // the pattern admits only digits
	if match[2] == "y" {
		months *= 12
	}
	const shortestMonth = 28 * 24 * time.Hour
	return windowStep{time.Duration(months) * shortestMonth, months}, true
}
