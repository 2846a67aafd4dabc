package load

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const days = 8

var firstDay = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// dailyProject has one record for each of its windows. interfere may answer in the API's place.
func dailyProject(t *testing.T, parallelism int, table string, interfere func(w http.ResponseWriter, day int) bool) *project {
	api := func(w http.ResponseWriter, r *http.Request) {
		from, _ := time.Parse(time.RFC3339, r.FormValue("from"))
		until, _ := time.Parse(time.RFC3339, r.FormValue("until"))
		if interfere(w, int(from.Sub(firstDay).Hours()/24)) {
			return
		}
		var records []string
		for day := range days {
			if at := firstDay.AddDate(0, 0, day).Add(time.Hour); !at.Before(from) && at.Before(until) {
				records = append(records, fmt.Sprintf(`{"id": %d, "at": %q}`, day, at.Format(time.RFC3339)))
			}
		}
		fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(records, ","))
	}
	p := newProject(t, api, fmt.Sprintf(`
  query         = { from = cursor.value, until = cursor.until }
  ignore_status = [404]
  parallelism   = %d
  cursor {
    path    = "at"
    initial = "2020-01-01T00:00:00Z"
    window  = "1d"
  }`, parallelism), table)
	p.now = firstDay.AddDate(0, 0, days)
	return p
}

func (p *project) hasEveryDayOnce() {
	p.Helper()
	if got := p.ids(); got != "0 1 2 3 4 5 6 7" {
		p.Errorf("the table has %q", got)
	}
}

func TestNoSingleOutageLosesOrRepeatsAWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		parallelism := 1 + random.IntN(4)
		begins := 1 + random.Int64N(days)
		ends := begins + 1 + random.Int64N(2*days)
		t.Run(fmt.Sprintf("requests %d to %d of %d workers", begins, ends, parallelism), func(t *testing.T) {
			var requests atomic.Int64
			p := dailyProject(t, parallelism, "", func(w http.ResponseWriter, _ int) bool {
				number := requests.Add(1)
				isDown := begins <= number && number < ends
				if isDown {
					w.WriteHeader(http.StatusNotFound)
				}
				return isDown
			})
			warnings, err := p.load()
			p.must(err)
			if warnings == "" {
				p.hasEveryDayOnce()
			}
			requests.Store(ends)
			_, err = p.load()
			p.must(err)
			p.hasEveryDayOnce()
		})
	}
}

func TestAnErrorInOneWindowHoldsTheCursorThere(t *testing.T) {
	var isMended atomic.Bool
	p := dailyProject(t, 3, `key = ["id"]`, func(w http.ResponseWriter, day int) bool {
		complains := day == 2 && !isMended.Load()
		if complains {
			fmt.Fprint(w, `{"data": null, "error": "quota"}`)
		}
		return complains
	})
	for range 3 {
		_, err := p.load()
		p.must(err)
	}
	if got := p.ids(); got != "0 1 3 4 5 6 7" {
		t.Errorf("the table has %q", got)
	}
	isMended.Store(true)
	_, err := p.load()
	p.must(err)
	p.hasEveryDayOnce()
}

// The third window has not ended by the API's clock when it is asked for, but has by the fourth.
func TestAWindowThatIsNotOverHoldsTheLaterOnes(t *testing.T) {
	for _, table := range []string{"", `key = ["id"]`} {
		var asked atomic.Bool
		p := dailyProject(t, 1, table, func(w http.ResponseWriter, day int) bool {
			isEarly := day == 2 && !asked.Swap(true)
			if isEarly {
				w.Header().Set("Date", firstDay.AddDate(0, 0, 2).Add(time.Minute).Format(http.TimeFormat))
				w.WriteHeader(http.StatusNoContent)
			}
			return isEarly
		})
		for range 2 {
			_, err := p.load()
			p.must(err)
		}
		p.hasEveryDayOnce()
	}
}
