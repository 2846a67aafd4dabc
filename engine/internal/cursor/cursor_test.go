package cursor

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

var start = time.Date(2024, 3, 20, 12, 0, 0, 0, time.UTC)

func text(s string) schema.Raw { return schema.Raw{Kind: schema.Text, Text: s} }

func spanOf(t *testing.T, spec config.Cursor, stored string) Span {
	t.Helper()
	c, err := New(&spec)
	if err != nil {
		t.Fatal(err)
	}
	span, err := c.Span(stored, start)
	if err != nil {
		t.Fatal(err)
	}
	return span
}

// track returns the checkpoint after pages, each a list of values, or "" when it has not moved.
func track(t *testing.T, span Span, slice Slice, shifting bool, headers map[string]string, pages ...string) string {
	t.Helper()
	tracker := span.cursor.Track(&slice, Reading{PagesShift: shifting})
	for _, page := range pages {
		tracker.BeginPage(providers.Response{FetchedAt: start, Headers: headers})
		for value := range strings.SplitSeq(page, ";") {
			if _, err := tracker.See(text(value)); err != nil {
				t.Fatal(err)
			}
		}
		tracker.EndPage()
	}
	if checkpoint, moved, _ := tracker.Result(); moved {
		return checkpoint.String()
	}
	return ""
}

func TestTheNextRunResumesAt(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	stamp, minuteBack := config.Cursor{Type: Timestamp}, config.Cursor{Type: Timestamp, Lookback: time.Minute}
	const day = "2024-03-20T"
	for name, c := range map[string]struct {
		spec     config.Cursor
		pages    []string
		shifting bool
		date     time.Time
		want     string
	}{
		"numbers, not their text":       {spec: config.Cursor{Type: Number}, pages: []string{"1;11;9;10"}, want: "11"},
		"numbers beyond float64":        {spec: config.Cursor{Type: Number}, pages: []string{"9007199254740993;9007199254740992"}, want: "9007199254740993"},
		"numbers beyond int64":          {spec: config.Cursor{Type: Number}, pages: []string{"5;99999999999999999999.5;1e3"}, want: "99999999999999999999.5"},
		"a number less its lookback":    {spec: config.Cursor{Type: Number, LookbackBy: 10}, pages: []string{"25.5"}, want: "15.5"},
		"text":                          {spec: config.Cursor{Type: Text}, pages: []string{"b;ab;;B"}, want: "b"},
		"the last token":                {spec: config.Cursor{Type: Token}, pages: []string{"z", "a", ""}, want: "a"},
		"instants, not wall clocks":     {spec: stamp, pages: []string{day + "09:00Z;" + day + "10:00+02:00"}, want: day + "09:00Z"},
		"never before initial":          {spec: config.Cursor{Type: Number, Initial: text("7")}, pages: []string{"3"}, want: "7"},
		"never past the request":        {spec: stamp, pages: []string{day + "11:00:00Z", day + "12:00:01Z"}, want: day + "11:00:00Z"},
		"nor past a slow API's clock":   {spec: stamp, pages: []string{day + "11:00:00Z;" + day + "11:56:00Z"}, date: start.Add(-5 * time.Minute), want: day + "11:00:00Z"},
		"nor to a second still running": {spec: stamp, pages: []string{day + "11:59:59Z;" + day + "12:00:00Z"}, want: day + "11:59:59Z"},
		"nor to a day still running":    {spec: stamp, pages: []string{"2024-03-19;2024-03-20"}, want: "2024-03-19"},
		"but to midnight":               {spec: stamp, pages: []string{day + "00:00:00Z"}, want: day + "00:00:00Z"},
		"before the last value on the first of shifted pages": {
			spec: stamp, shifting: true, pages: []string{day + "08:00:00Z;" + day + "09:00:00Z", day + "10:00:00Z;" + day + "12:00:00Z"}, want: day + "08:00:00Z",
		},
		"pages in another order do not shift": {
			spec: stamp, shifting: true, pages: []string{day + "09:00:00Z;" + day + "08:00:00Z", day + "10:00:00Z;" + day + "12:00:01Z"}, want: day + "10:00:00Z",
		},
		"lookback keeps an offset":   {spec: minuteBack, pages: []string{day + "10:00:00.500+02:00"}, want: day + "09:59:00.500+02:00"},
		"lookback keeps no offset":   {spec: config.Cursor{Type: Timestamp, Lookback: time.Minute, Zone: berlin}, pages: []string{"2024-03-20 10:00:00"}, want: "2024-03-20 09:59:00"},
		"lookback keeps a date":      {spec: minuteBack, pages: []string{"19.03.2024"}, want: "18.03.2024"},
		"lookback keeps OData's":     {spec: minuteBack, pages: []string{"/Date(1700000060000)/"}, want: "/Date(1700000000000)/"},
		"lookback keeps unix":        {spec: config.Cursor{Type: Timestamp, InputFormat: "unix", Lookback: time.Minute}, pages: []string{"1700000060"}, want: "1700000000"},
		"lookback keeps excel":       {spec: config.Cursor{Type: Timestamp, InputFormat: "excel", Lookback: 2 * time.Hour}, pages: []string{"45000.5"}, want: "45000.4166666666"},
		"lookback keeps unix_us":     {spec: config.Cursor{Type: Timestamp, InputFormat: "unix_us", Lookback: time.Minute}, pages: []string{"1700000060000001"}, want: "1700000000000001"},
		"nanoseconds past 64 bits":   {spec: config.Cursor{Type: Timestamp, InputFormat: "unix_ns", Initial: text("1600-01-01T00:00:00Z")}, want: "-11676096000000000000"},
		"initial in the API's terms": {spec: config.Cursor{Type: Timestamp, InputFormat: "unix", Initial: text("2024-01-01T00:00:00Z")}, want: "1704067200"},
		"format in timezone":         {spec: config.Cursor{Type: Timestamp, Format: "%d.%m.%Y %H:%M", Zone: berlin}, pages: []string{day + "10:00:00Z"}, want: "20.03.2024 11:00"},
	} {
		t.Run(name, func(t *testing.T) {
			headers := map[string]string{}
			if !c.date.IsZero() {
				headers["date"] = c.date.Format(http.TimeFormat)
			}
			span := spanOf(t, c.spec, "")
			stored := track(t, span, span.First(), c.shifting, headers, c.pages...)
			if got := spanOf(t, c.spec, stored).First().Request.Value.Text; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWindowsJoinUpAndCommitTheirEnds(t *testing.T) {
	spec := config.Cursor{Type: Timestamp, Initial: text("2024-03-01T00:00:00Z"), Window: 7 * 24 * time.Hour}
	span := spanOf(t, spec, "")
	var got []string
	for slice := range span.Slices() {
		stored := track(t, span, slice, false, nil, "2024-03-16T00:00:00Z")
		got = append(got, slice.Request.Value.Text+" "+slice.Request.Until.Text+" "+spanOf(t, spec, stored).First().Request.Value.Text)
	}
	if diff := cmp.Diff([]string{
		"2024-03-01T00:00:00Z 2024-03-08T00:00:00Z 2024-03-08T00:00:00Z",
		"2024-03-08T00:00:00Z 2024-03-15T00:00:00Z 2024-03-15T00:00:00Z",
		"2024-03-15T00:00:00Z 2024-03-20T12:00:00Z 2024-03-16T00:00:00Z",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheCursorWaitsOutAnHourThatComesTwice(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	// Clocks went from 02:00 back to 01:00 at 06:00 UTC.
	for minutes, want := range map[time.Duration]string{-5: "00:30", 20: "00:30", 61: "01:50"} {
		span := spanOf(t, config.Cursor{Type: Timestamp, Zone: newYork}, "")
		tracker := span.cursor.Track(new(span.First()), Reading{})
		tracker.BeginPage(providers.Response{FetchedAt: time.Date(2023, 11, 5, 6, 0, 0, 0, time.UTC).Add(minutes * time.Minute)})
		for _, clock := range []string{"00:30", "01:50"} {
			if _, err := tracker.See(text("2023-11-05 " + clock)); err != nil {
				t.Fatal(err)
			}
		}
		if got, _, _ := tracker.Result(); got.Value != "2023-11-05 "+want {
			t.Errorf("%d minutes after the change: got %q, want %s", minutes, got.Value, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		spec   config.Cursor
		stored string
	}{
		"is a number, and the configuration now asks for a text": {config.Cursor{Type: Text}, `{"type":"number","value":"1"}`},
		"damaged":             {config.Cursor{Type: Text}, `{"type`},
		"use a longer window": {config.Cursor{Type: Timestamp, Initial: text("2000-01-01"), Window: time.Minute}, ""},
		"initial value":       {config.Cursor{Type: Number, Initial: text("1e999999999")}, ""},
	} {
		cursor, err := New(&c.spec)
		if err == nil {
			_, err = cursor.Span(c.stored, start)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
