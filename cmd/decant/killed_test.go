package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/decant/decant/providers/databasetest"
)

const slowAndQuick = `
database "dw" {
  url     = %q
  run_log = %t
}
source "http" "quick" {
  url    = "%[3]s/quick"
  method = "POST"
}
source "http" "slow" {
  for_each = ["a", "b"]
  url      = "%[3]s/slow/${each.value}"
}
table "slow" {
  source = source.slow
  mode   = "merge"
  key    = ["id"]
  column "id" { type = "INT" }
}
`

// stoppedRuns is a folder whose source "slow" hangs at its second control row while hangs is set.
type stoppedRuns struct {
	*testing.T
	dir    string
	runLog bool
	hangs  atomic.Bool
	hung   chan struct{}
	states int
}

func (s *stoppedRuns) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/slow/b" && s.hangs.Load() {
		s.hung <- struct{}{}
		<-r.Context().Done()
	}
	fmt.Fprint(w, `[{"id": 1}]`)
}

// command has a new state file each time where there is a run log.
func (s *stoppedRuns) command(args ...string) *exec.Cmd {
	if s.runLog {
		s.states++
	}
	cmd := exec.Command("decant", append(args, fmt.Sprintf("-state=%d.json", s.states))...)
	cmd.Dir = s.dir
	return cmd
}

// shows repeats a command until it exits with code and prints what pattern matches. A server takes a moment to notice a kill.
func (s *stoppedRuns) shows(code int, pattern string, args ...string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		cmd := s.command(args...)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() == code && regexp.MustCompile(pattern).Match(output) {
			return
		}
		if args[0] == "apply" || time.Now().After(deadline) {
			s.Fatalf("%v: want exit %d and %q, got %v:\n%s", args, code, pattern, cmd.ProcessState, output)
		}
	}
}

// stop ends an apply with a signal, once its quick source is on record.
func (s *stoppedRuns) stop(signal os.Signal) {
	s.hangs.Store(true)
	defer s.hangs.Store(false)
	apply := s.command("apply", "-auto-approve")
	if err := apply.Start(); err != nil {
		s.Fatal(err)
	}
	defer func() {
		_ = apply.Process.Signal(signal)
		_ = apply.Wait() // it fails, as it must
	}()
	select {
	case <-s.hung:
	case <-time.After(time.Minute):
		s.Fatal("the apply never came to its last request")
	}
	s.shows(0, `source.quick +ok +\d.*\n.*source.slow +ok, running`, "status")
}

func TestAnEarlierSuccessHidesNoStoppedRun(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		for _, runLog := range []bool{false, true} {
			s := &stoppedRuns{T: t, runLog: runLog, hung: make(chan struct{}, 1)}
			api := httptest.NewServer(s)
			t.Cleanup(api.Close)
			s.dir = projectWith(t, fmt.Sprintf(slowAndQuick, db.URL, runLog, api.URL))
			s.shows(0, "2 succeeded", "apply", "-auto-approve")

			s.stop(os.Kill)
			s.shows(2, `source.slow +killed`, "status")
			s.shows(0, `killed +\+0 ~0 -0( +-)+\n`, "history")
			s.shows(0, `1 succeeded.\n$`, "apply", "-auto-approve", "-retry-failed")
			s.shows(0, `(?s)succeeded.*killed.*succeeded`, "history")
			if runtime.GOOS == "windows" { // which cannot send an interrupt
				continue
			}

			s.stop(os.Interrupt)
			s.shows(2, `source.slow: interrupted`, "status")
			s.shows(0, `retries 1 of 2 control rows`, "apply", "-auto-approve", "-retry-failed")
			s.shows(0, `2 ok`, "status")
		}
	})
}
