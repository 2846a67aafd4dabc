package rest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func TestRequestAndResponse(t *testing.T) {
	server := serve(t, ok(oneRecord, "X-Trace", "a", "X-Trace", "b", "Set-Cookie", "session=1"))
	l := load{client: newTestClient(Options{UserAgent: "decant/1.2"})}
	l.Request = fixed(providers.Request{
		Method: http.MethodPatch, URL: server.URL + "/a%20b/orders?x=%2B",
		Query:   params("$filter", "a eq 'b&c'", "id", "1", "id", "2"),
		Headers: params("x-tenant", "acme\n", "Host", "shop.test"),
		Body:    []byte("<a/>"), BodyKind: "xml", ContentType: "text/xml",
	})
	began := time.Now()
	d := l.run(t).loaded(t, 1).documents[0]

	const uri = "/a%20b/orders?x=%2B&$filter=a%20eq%20%27b%26c%27&id=1&id=2"
	r := server.requests[0]
	same(t, []string{r.Method, r.RequestURI, r.Host, r.Header.Get("X-Tenant"), r.Header.Get("Content-Type"), r.UserAgent(), r.body},
		"PATCH", uri, "shop.test", "acme", "text/xml", "decant/1.2", "<a/>")
	same(t, []string{d.Origin, d.Response.URL, d.Response.Name, d.Response.Headers["x-trace"], d.Response.Headers["set-cookie"]},
		"PATCH "+server.URL+uri, server.URL+uri, "orders", "a, b", "")
	equal(t, d.Response.Status, 200)
	if at := d.Response.FetchedAt; at.Before(began) || at.After(r.at) {
		t.Errorf("fetched at %s, but the request arrived at %s", at, r.at)
	}
}

func TestRequestsThatCannotBeSent(t *testing.T) {
	server := serve(t, ok(oneRecord))
	for want, r := range map[string]providers.Request{
		"must begin with https://": {URL: "/orders"},
		"stray %":                  {URL: server.URL + "/100%"},
		"holds a line break":       {URL: server.URL, Headers: params("X-Name", "a\r\nX-Admin: 1")},
		"name of a header":         {URL: server.URL, Headers: params("X Name", "a")},
	} {
		load{HTTP: providers.HTTP{Request: fixed(r)}}.run(t).failed(t, want)
	}
	equal(t, server.count(), 0)
}

func TestNoRecords(t *testing.T) {
	for _, status := range []int{202, 204, 404, 500} {
		server := serve(t, respond(status, ""))
		load{url: server.URL, HTTP: providers.HTTP{IgnoreStatus: []int{202, 404, 500}, Retries: 2}}.run(t).loaded(t)
		equal(t, server.count(), 1)
	}
	load{url: serve(t, ok("")).URL}.run(t).failed(t, "status 200")
}

func TestActionsResponseNeedNotParse(t *testing.T) {
	for _, conditions := range [][]format.Condition{nil, {when("$.ok", "false")}} {
		action := providers.HTTP{Method: http.MethodPost, Action: true, FailWhen: conditions}
		for _, handle := range []handler{ok("Thanks!"), respond(201, ""), ok(`{"ok":true}`)} {
			load{url: serve(t, handle).URL, HTTP: action}.run(t).loaded(t)
		}
		refused := load{url: serve(t, ok(`{"ok":false}`)).URL, HTTP: action}.run(t)
		equal(t, refused.err != nil, conditions != nil)
	}
	server := serve(t, cutOff("Than"))
	load{url: server.URL, HTTP: providers.HTTP{Method: http.MethodPut, Action: true, Retries: 1}}.run(t).loaded(t)
	equal(t, server.count(), 1)
}

func TestHeaderConditions(t *testing.T) {
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		l := load{url: serve(t, ok("not JSON", "X-Error", "quota")).URL, stream: stream}
		l.FailWhen = []format.Condition{{Header: "x-error"}}
		l.run(t).failed(t, `the header x-error is "quota"`)
	})
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestCompressedResponses(t *testing.T) {
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		encoded, plain := serve(t, ok(gzipped(oneRecord), "Content-Encoding", "gzip")), serve(t, ok(gzipped(oneRecord)))
		for _, url := range []string{encoded.URL, encoded.URL + "/a.json.gz", plain.URL + "/a.json.gz"} {
			l := load{stream: stream}
			l.Request = fixed(providers.Request{URL: url, Headers: params("Accept-Encoding", "gzip, br")})
			l.run(t).loaded(t, 1)
			l.options.Compression = "gzip"
			l.run(t).loaded(t, 1)
		}

		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		for _, name := range []string{"a.json", "b.json"} {
			entry, _ := w.Create(name)
			fmt.Fprint(entry, oneRecord)
		}
		w.Close()
		server := serve(t, inTurn(cutOff(archive.String()[:40]), ok(archive.String())))
		l := load{url: server.URL, stream: stream, options: format.Options{Compression: "zip"}, HTTP: providers.HTTP{Retries: 1}}
		equal(t, l.run(t).loaded(t, 1, 1).documents[1].Response.Name, "b.json")
	})
}

func TestMaxResponseSize(t *testing.T) {
	body := `{"data":[` + strings.Repeat("1,", 5000) + `1]}`
	for _, handle := range []handler{ok(body), ok(body, "Content-Length", "10012"), ok(gzipped(body), "Content-Encoding", "gzip")} {
		l := load{url: serve(t, handle).URL, options: format.Options{MaxSize: 10011}}
		l.run(t).failed(t, "max_response_size", "stream = true")
		l.stream = true
		l.run(t).loaded(t, 5001)
		l.stream, l.options.MaxSize = false, 10012
		l.run(t).loaded(t, 5001)
	}
}

func TestConnectionsAreReusedAtFullParallelism(t *testing.T) {
	const workers, rounds = 99, 3
	var arrived [rounds]sync.WaitGroup
	for i := range arrived {
		arrived[i].Add(workers)
	}
	server := unstarted(t, func(w http.ResponseWriter, r seen) {
		round := &arrived[(r.number-1)/workers]
		round.Done()
		round.Wait()
		respond([]int{200, 400}[r.number%2], oneRecord)(w, r)
	})
	var connections atomic.Int32
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	source := load{url: server.URL}.source(t)
	var succeeded atomic.Int32
	for range rounds {
		var running sync.WaitGroup
		for range workers {
			running.Go(func() {
				if source.Read(t.Context(), providers.Fetch{}, func(providers.Document) error { return nil }) == nil {
					succeeded.Add(1)
				}
			})
		}
		running.Wait()
	}
	equal(t, succeeded.Load(), workers*rounds/2)
	equal(t, connections.Load(), workers)
}

func BenchmarkRequest(b *testing.B) {
	body := []byte(`{"data":[` + records(0, 100) + `]}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }))
	defer server.Close()
	b.Run("source", func(b *testing.B) {
		source := load{url: server.URL + "/orders?a=1", HTTP: providers.HTTP{Auth: &providers.Auth{Kind: "bearer", Token: "a-token"}}}.source(b)
		b.ReportAllocs()
		for b.Loop() {
			if err := source.Read(context.Background(), providers.Fetch{}, func(providers.Document) error { return nil }); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("floor", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			response, err := http.Get(server.URL + "/orders?a=1")
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.ReadAll(response.Body)
			response.Body.Close()
		}
	})
}
