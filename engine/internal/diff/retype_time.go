package diff

import (
	"strings"
	"time"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

// timeScale is the digits of a second that t spells.
func timeScale(t schema.Type) int {
	if t.Kind == schema.DateTime {
		return 3
	}
	return t.Scale
}

func holdsAllTimes(from, to schema.Type) bool {
	switch {
	case to.Kind == schema.Date, to.Kind == schema.DateTime:
		return false
	case from.Kind == schema.DateTimeOffset && to.Kind != schema.DateTimeOffset:
		return false
	}
	return timeScale(from) <= timeScale(to)
}

// The spellings that mean the same to every database, whatever its language.
var (
	dateSpelling = lazy.Regexp(`^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?)?$`)
	timeSpelling = lazy.Regexp(`^\d\d:\d\d:\d\d(\.\d{1,9})?$`)
)

func timeTrial(to schema.Type) func(string) fate {
	spelling, day, unreadable := dateSpelling, "", refusal("are not spelled like 2026-12-24 or 2026-12-24T10:00:00Z")
	if to.Kind == schema.Time {
		spelling, day, unreadable = timeSpelling, "0001-01-01T", refusal("are not spelled like 10:00:00")
	}
	rounded := loss("would be rounded to %s of a second", words.Count(int64(timeScale(to)), "digit"))
	switch {
	case to.Kind == schema.Date:
		rounded = loss("would lose the time of day")
	case to.Kind == schema.DateTime:
		rounded = loss("would be rounded to 1/300 of a second")
	case to.Scale == 0:
		rounded = loss("would be rounded to whole seconds")
	}
	noOffset := loss("would move to UTC and lose the offset")
	convert := converterFor(to)
	return func(value string) fate {
		moment, ok := parseMoment(day + value)
		if !ok || !spelling.MatchString(value) {
			return unreadable
		}
		stored, err := convert(schema.Raw{Kind: schema.Text, Text: value})
		_, offset := moment.Zone()
		switch {
		case err != nil:
			return outOfRange
		case !stored.Time().Equal(moment):
			return rounded
		case offset != 0 && to.Kind != schema.DateTimeOffset:
			return noOffset
		}
		return fate{}
	}
}

func parseMoment(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}
