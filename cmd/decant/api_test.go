package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// api is a loopback server that answers as a file of the story says.
type api struct {
	story *story
	file  string

	mu       sync.Mutex
	script   string // as last parsed
	routes   []*route
	requests []seenRequest
}

type seenRequest struct{ line, details string }

func (s *story) serve(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 1 || len(args) > 2 {
		ts.Fatalf("usage: serve FILE [NAME]")
	}
	name := serverName(args[1:])
	served := &api{story: s, file: ts.MkAbs(args[0])}
	ts.Check(served.reload())
	server := httptest.NewServer(served)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.apis[name] = served
	s.urls.Store(name, server.URL)
	ts.Setenv(name, server.URL)
	ts.Setenv("DECANT_VAR_"+strings.ToLower(name), server.URL)
}

func (s *story) requests(ts *testscript.TestScript, neg bool, args []string) {
	verbose := len(args) > 0 && args[0] == "-v"
	if verbose {
		args = args[1:]
	}
	served := s.apis[serverName(args)]
	if neg || served == nil {
		ts.Fatalf("usage, after serve: requests [-v] [NAME]")
	}
	served.mu.Lock()
	defer served.mu.Unlock()
	out := ts.Stdout()
	for _, request := range served.requests {
		fmt.Fprintln(out, request.line)
		if verbose {
			fmt.Fprintln(out, request.details)
		}
	}
	served.requests = nil
}

func serverName(args []string) string {
	if len(args) == 0 {
		return "API"
	}
	return args[0]
}

// reload starts every route's replies afresh when the file has changed.
func (a *api) reload() error {
	content, err := os.ReadFile(a.file)
	if err != nil {
		return err
	}
	script := string(content)
	for name, url := range a.story.urls.Range {
		script = strings.ReplaceAll(script, fmt.Sprintf("${%s}", name), fmt.Sprint(url))
	}
	if script == a.script {
		return nil
	}
	a.script = script
	if a.routes, err = parseScript(script); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(a.file), err)
	}
	return nil
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	chosen, err := a.choose(r)
	var body []byte
	if err == nil {
		body, err = chosen.body(filepath.Dir(a.file))
	}
	if err != nil {
		a.story.t.Errorf("the API refused a request: %v", err)
		http.Error(w, "the story's API does not expect this request", http.StatusBadRequest)
		return
	}
	select {
	case <-time.After(chosen.delay):
		chosen.send(w, body)
	case <-r.Context().Done():
	}
}

func (a *api) choose(r *http.Request) (*reply, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	var headers strings.Builder
	if err := r.Header.Write(&headers); err != nil {
		return nil, err
	}
	seen := seenRequest{r.Method + " " + r.RequestURI, strings.ReplaceAll(headers.String(), "\r", "") + string(body)}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests, seen)
	if err := a.reload(); err != nil {
		return nil, err
	}
	for _, route := range a.routes {
		if route.matches(r, string(body)) {
			if chosen := route.next(); chosen != nil {
				return chosen, nil
			}
		}
	}
	return nil, fmt.Errorf("no route of %s matches\n%s\n%s", filepath.Base(a.file), seen.line, seen.details)
}

func (r *reply) body(dir string) ([]byte, error) {
	body := []byte(strings.Trim(strings.Join(r.lines, "\n"), "\n"))
	if r.file != "" {
		var err error
		if body, err = os.ReadFile(filepath.Join(dir, r.file)); err != nil {
			return nil, err
		}
	}
	if r.gzip {
		return gzipped(body)
	}
	return body, nil
}

func gzipped(content []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(content); err != nil {
		return nil, err
	}
	err := writer.Close()
	return packed.Bytes(), err
}

func (r *reply) send(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if r.gzip {
		w.Header().Set("Content-Encoding", "gzip")
	}
	for name, values := range r.headers {
		w.Header()[name] = values
	}
	w.WriteHeader(r.status)
	if r.cut >= 0 {
		body = body[:min(r.cut, len(body))] // short of Content-Length, so the server hangs up
	}
	_, _ = w.Write(body) // a story may stop decant at any moment
}
