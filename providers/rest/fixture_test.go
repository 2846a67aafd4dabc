package rest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// seen is a request as a server received it.
type seen struct {
	*http.Request
	body   string
	number int // from 1
	at     time.Time
}

type api struct {
	*httptest.Server
	mu       sync.Mutex
	requests []seen
}

type handler func(w http.ResponseWriter, r seen)

func unstarted(t testing.TB, handle handler) *api {
	a := &api{}
	a.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a.mu.Lock()
		request := seen{r, string(body), len(a.requests) + 1, time.Now()}
		a.requests = append(a.requests, request)
		a.mu.Unlock()
		handle(w, request)
	}))
	t.Cleanup(a.Close)
	return a
}

func serve(t testing.TB, handle handler) *api {
	a := unstarted(t, handle)
	a.Start()
	return a
}

// inTurn answers each request with the next handler, and repeats the last.
func inTurn(handlers ...handler) handler {
	return func(w http.ResponseWriter, r seen) { handlers[min(r.number, len(handlers))-1](w, r) }
}

// respond takes headers as name, value, name, value.
func respond(status int, body string, headers ...string) handler {
	return func(w http.ResponseWriter, _ seen) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func ok(body string, headers ...string) handler { return respond(http.StatusOK, body, headers...) }

// cutOff promises more than it sends.
func cutOff(body string) handler { return ok(body, "Content-Length", fmt.Sprint(len(body)+100)) }

func stall(_ http.ResponseWriter, r seen) { <-r.Context().Done() }

func (a *api) each(describe func(seen) string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var all []string
	for _, r := range a.requests {
		all = append(all, describe(r))
	}
	return all
}

func (a *api) uris() []string   { return a.each(func(r seen) string { return r.RequestURI }) }
func (a *api) bodies() []string { return a.each(func(r seen) string { return r.body }) }
func (a *api) count() int       { return len(a.uris()) }

func (a *api) header(name string) []string {
	return a.each(func(r seen) string { return r.Header.Get(name) })
}

func (a *api) everything() string {
	return strings.Join(a.each(func(r seen) string { return fmt.Sprintln(r.RequestURI, r.Header, r.body) }), "")
}

func jsonPath(text string) *format.Path {
	path, err := format.Options{Format: format.JSON}.ParsePath(text)
	if err != nil {
		panic(err)
	}
	return path
}

func when(path string, equals ...string) format.Condition {
	return format.Condition{Path: jsonPath(path), Equals: equals}
}

func fixed(r providers.Request) providers.RequestTemplate {
	return func(providers.Scope) (providers.Request, error) { return r, nil }
}

func params(pairs ...string) []providers.Param {
	var all []providers.Param
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, providers.Param{Name: pair[0], Value: pair[1]})
	}
	return all
}

func newTestClient(o Options) *Client {
	c := NewClient(o)
	c.backoff = time.Millisecond
	return c
}

// load is one Read of a JSON source whose records are at $.data[*].
type load struct {
	providers.HTTP
	url     string // stands for a plain Request
	stream  bool
	options format.Options
	fetch   providers.Fetch
	client  *Client
	ctx     context.Context
	// receive is called with each document before its records are read.
	receive func(providers.Document) error
}

type outcome struct {
	err       error
	documents []providers.Document
	counts    []int // of records, by Response.Number
	warnings  []string
	total     providers.Activity
}

var endOfDocument = sync.OnceValue(func() *format.Path { return jsonPath("$.absent") })

func (l load) source(t testing.TB) providers.Source {
	t.Helper()
	if l.Request == nil {
		l.Request = fixed(providers.Request{URL: l.url})
	}
	if l.options.Format == "" {
		l.options.Format, l.options.Records = format.JSON, jsonPath("$.data[*]")
	}
	l.options.Stream, l.options.Lookups = l.stream, []*format.Path{endOfDocument()}
	source, err := cmp.Or(l.client, newTestClient(Options{})).Source(&l.HTTP, l.options)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func (l load) run(t testing.TB) *outcome {
	t.Helper()
	o := &outcome{}
	var mu sync.Mutex
	l.fetch.Observe = func(a providers.Activity) {
		mu.Lock()
		defer mu.Unlock()
		if a.Warning != "" {
			o.warnings = append(o.warnings, a.Warning)
		}
		o.total.Requests += a.Requests
		o.total.Retries += a.Retries
		o.total.Wait += a.Wait
		o.total.TotalPages += a.TotalPages
		o.total.TotalRecords += a.TotalRecords
	}
	o.err = l.source(t).Read(cmp.Or(l.ctx, t.Context()), l.fetch, func(d providers.Document) error {
		o.documents = append(o.documents, d)
		if d.Retried {
			o.counts = o.counts[:len(o.counts)-1]
		}
		if o.counts = append(o.counts, 0); d.Response.Number != len(o.counts) {
			t.Errorf("document %d is numbered %d", len(o.counts), d.Response.Number)
		}
		if l.receive != nil {
			if err := l.receive(d); err != nil {
				return err
			}
		}
		if d.Streamed {
			if _, err := d.Lookup(endOfDocument()); err != nil {
				return err
			}
		}
		var err error
		o.counts[len(o.counts)-1], err = d.Count()
		return err
	})
	return o
}

// loaded requires success with so many records in each document.
func (o *outcome) loaded(t testing.TB, counts ...int) *outcome {
	t.Helper()
	if o.err != nil {
		t.Fatalf("unexpected error: %v", o.err)
	}
	same(t, o.counts, counts...)
	return o
}

func (o *outcome) failed(t testing.TB, parts ...string) *outcome {
	t.Helper()
	failsWith(t, o.err, parts...)
	return o
}

func failsWith(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	t.Log(err)
	contains(t, err.Error(), parts...)
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}

func same[T comparable](t testing.TB, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func wholeAndStreamed(t *testing.T, test func(t *testing.T, stream bool)) {
	t.Run("whole", func(t *testing.T) { test(t, false) })
	t.Run("streamed", func(t *testing.T) { test(t, true) })
}

// records is the numbers from first up to end, as the items of a JSON array.
func records(first, end int) string {
	var items []string
	for id := first; id < end; id++ {
		items = append(items, fmt.Sprintf(`{"id":%d}`, id))
	}
	return strings.Join(items, ",")
}

const oneRecord = `{"data":[{"id":1}]}`
