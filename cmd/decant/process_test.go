package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// These tests act on decant while it runs, which a story cannot wait for.

// process is a running decant, whose two outputs are read as one.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	pipe   io.ReadCloser
	output *bufio.Reader
}

func startDecant(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "decant", args...)
	cmd.Dir = dir
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return &process{t, cmd, pipe, bufio.NewReader(pipe)}
}

// await returns the next line that holds text.
func (p *process) await(text string) string {
	p.t.Helper()
	var seen string
	for {
		line, err := p.output.ReadString('\n')
		if strings.Contains(line, text) {
			return strings.TrimSpace(line)
		}
		if seen += line; err != nil {
			p.t.Fatalf("decant never printed %q:\n%s", text, seen)
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.t.Skip("Windows cannot send a process an interrupt")
	}
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// ends checks the exit code and the rest of the output, which it returns.
func (p *process) ends(code int, texts ...string) string {
	p.t.Helper()
	rest, _ := io.ReadAll(p.output) // a test may have closed the pipe
	_ = p.cmd.Wait()                // the exit code says how it ended
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%v exited with %d, want %d:\n%s", p.cmd.Args, got, code, rest)
	}
	for _, text := range texts {
		if !strings.Contains(string(rest), text) {
			p.t.Errorf("%v did not print %q:\n%s", p.cmd.Args, text, rest)
		}
	}
	return string(rest)
}

func projectWith(t *testing.T, configuration string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(configuration), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

// stalledApply is a project whose first apply has loaded the ids 10 and 11,
// and whose second has read 20 and waits for the page with 21.
type stalledApply struct {
	*process
	dir    string
	resume chan struct{}
}

func stallApply(t *testing.T) stalledApply {
	t.Parallel()
	var applies atomic.Int32
	stalled, resume := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/first" {
			fmt.Fprintf(w, `{"data": [{"id": %d0}], "next": "/second"}`, applies.Add(1))
			return
		}
		if applies.Load() == 2 {
			close(stalled)
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}
		fmt.Fprintf(w, `{"data": [{"id": %d1}]}`, applies.Load())
	}))
	t.Cleanup(server.Close)
	dir := projectWith(t, `
source "http" "orders" {
  url     = "`+server.URL+`/first"
  records = "$.data[*]"
  pagination "next_link" { path = "$.next" }
}
table "orders" {
  source = source.orders
  mode   = "replace"
  column "id" { type = "INT" }
}`)
	startDecant(t, dir, "apply", "-auto-approve").ends(0)
	apply := startDecant(t, dir, "apply", "-auto-approve")
	apply.await("Loading...")
	<-stalled
	return stalledApply{apply, dir, resume}
}

func (s stalledApply) holds(ids string) {
	s.t.Helper()
	startDecant(s.t, s.dir, "query", "-csv", "SELECT group_concat(id, ' ') AS ids FROM orders").ends(0, "ids\n"+ids+"\n")
}

func TestAnInterruptRollsBackAndSavesTheState(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			apply := stallApply(t)
			apply.signal(signal)
			if output := apply.ends(1, "Interrupted.", "Apply failed."); strings.Contains(output, "context canceled") {
				t.Errorf("the interrupt is not put in words:\n%s", output)
			}
			apply.holds("10 11")
			startDecant(t, apply.dir, "history", "-limit=1").ends(0, "failed", "interrupted")
		})
	}
}

func TestAnInterruptedActionRecordsWhatWasAnswered(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stalled" {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	dir := projectWith(t, `
source "http" "send" {
  url         = "`+server.URL+`/${each.value}"
  method      = "POST"
  for_each    = ["stalled", "answered"]
  parallelism = 2
  pre_sql     = "CREATE TABLE sent (code TEXT)"
  post_sql    = "INSERT INTO sent VALUES (@value)"
}`)
	apply := startDecant(t, dir, "apply", "-auto-approve", "-debug")
	apply.await("-> 200")
	apply.signal(os.Interrupt)
	apply.ends(1, "may still have reached the API")
	startDecant(t, dir, "query", "-csv", "SELECT group_concat(code) AS codes FROM sent").ends(0, "codes\nanswered\n")
}

func TestASecondInterruptExits(t *testing.T) {
	// Reading standard input is one wait that the first interrupt cannot end.
	input, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	cmd := exec.CommandContext(t.Context(), "decant", "fmt", "-")
	cmd.Stdin = input
	output, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	input.Close()
	// More than a pipe holds, so decant is reading by the time this returns.
	if _, err := feed.Write(make([]byte, 4<<20)); err != nil {
		t.Fatal(err)
	}
	format := &process{t, cmd, output, bufio.NewReader(output)}
	format.signal(os.Interrupt)
	format.await("Interrupt again")
	format.signal(os.Interrupt)
	format.ends(1)
}

func TestTwoAppliesExcludeEachOther(t *testing.T) {
	first := stallApply(t)
	startDecant(t, first.dir, "apply", "-auto-approve").ends(1, "is locked by decant apply", "-lock-timeout")
	startDecant(t, first.dir, "state", "rm", "table.orders").ends(1, "is locked")
	startDecant(t, first.dir, "apply", "-auto-approve", "-state=elsewhere.json").ends(1, "database.default", "-lock-timeout")
	startDecant(t, first.dir, "plan").ends(0, "No changes.")

	waiting := startDecant(t, first.dir, "apply", "-auto-approve", "-lock-timeout=5m")
	elsewhere := startDecant(t, first.dir, "apply", "-auto-approve", "-lock-timeout=5m", "-state=elsewhere.json")
	waiting.await("waiting up to 5m0s")
	elsewhere.await("waiting up to 5m0s for another run to release database.default")
	close(first.resume)
	first.ends(0)
	waiting.ends(0)
	elsewhere.ends(0, "No changes.") // planned once it had the lock
	first.holds("40 41")
}

func TestAKilledApplyLeavesNoLock(t *testing.T) {
	killed := stallApply(t)
	if err := killed.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = killed.cmd.Wait() // it was killed
	killed.holds("10 11")
	startDecant(t, killed.dir, "apply", "-auto-approve").ends(0)
	killed.holds("30 31")
}

func TestAnApplyOutlivesItsReader(t *testing.T) {
	apply := stallApply(t)
	apply.pipe.Close()
	close(apply.resume)
	apply.ends(1)
	apply.holds("20 21")
	startDecant(t, apply.dir, "history", "-json").ends(0, `"inserted": 2`, `"deleted": 2`)
}

func TestLoginPrintsAnAddressThatWorks(t *testing.T) {
	const clientID = "client-from-the-environment"
	t.Setenv("LOGIN_CLIENT_ID", clientID)
	routes := http.NewServeMux()
	routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_id") != clientID {
			t.Errorf("the browser was sent to %s", r.URL)
		}
		consent(w, r)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "the-access-token", "refresh_token": "the-refresh-token", "expires_in": 3600}`)
	})
	routes.HandleFunc("/orders", func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer the-access-token" {
			t.Errorf("the API was sent %q", got)
		}
		fmt.Fprint(w, `[{"id": 1}]`)
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	dir := projectWith(t, strings.ReplaceAll(`
auth "oauth2" "shop" {
  grant     = "authorization_code"
  auth_url  = "API/authorize"
  token_url = "API/token"
  client_id = env("LOGIN_CLIENT_ID")
}
source "http" "orders" {
  url  = "API/orders"
  auth = auth.shop
}
table "orders" {
  source = source.orders
  column "id" {}
}`, "API", server.URL))

	startDecant(t, dir, "login", "auth.shops").ends(1, "name one of: auth.shop")
	login := startDecant(t, dir, "login", "-no-browser")
	address := login.await("http://127.0.0.1:")
	if strings.Contains(address, clientID) {
		t.Errorf("printed a sensitive value: %s", address)
	}
	browse(t, address)
	login.ends(0, "Signed in.")
	startDecant(t, dir, "apply", "-auto-approve").ends(0)
}

// consent sends the browser back to decant with a code.
func consent(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=the-code&state="+r.FormValue("state"), http.StatusFound)
}

// browse does what the user's browser would: it opens address, and follows its redirects.
func browse(t *testing.T, address string) {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}
