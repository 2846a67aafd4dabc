package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func hangUp(http.ResponseWriter, seen) { panic(http.ErrAbortHandler) }

func TestTransientFailuresAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		fail handler
		want string
	}{
		"500":            {respond(500, "oops\x1b[2J\n  again"), "status 500 Internal Server Error"},
		"501":            {respond(501, ""), "status 501"},
		"408":            {respond(408, ""), "status 408"},
		"no answer":      {hangUp, "closed the connection"},
		"cut connection": {cutOff(`{"data":[1,2,`), "the response broke off"},
		"cut after JSON": {cutOff(`{"data":[1,2]}`), "the response broke off"},
		"cut JSON":       {ok(`{"data":[1,2,`), "status 200 OK, but"},
	} {
		t.Run(name, func(t *testing.T) {
			wholeAndStreamed(t, func(t *testing.T, stream bool) {
				server := serve(t, inTurn(c.fail, c.fail, ok(oneRecord)))
				l := load{stream: stream}
				l.Retries, l.Request = 2, fixed(providers.Request{Method: http.MethodPut, URL: server.URL, Body: []byte("same")})
				o := l.run(t).loaded(t, 1)
				same(t, server.bodies(), "same", "same", "same")
				equal(t, o.total.Retries, 2)
				equal(t, o.total.Requests, 3)
				contains(t, o.warnings[1], c.want, "retry 2 of 2")

				server = serve(t, c.fail)
				l = load{url: server.URL + "/x", stream: stream, HTTP: providers.HTTP{Retries: 1}}
				o = l.run(t).failed(t, "GET "+server.URL+"/x: ", c.want, "(attempt 2)")
				equal(t, server.count(), 2)
				equal(t, strings.ContainsAny(o.err.Error(), "\x1b\n"), false)
			})
		})
	}
}

func TestPermanentFailuresAreExplained(t *testing.T) {
	for name, c := range map[string]struct {
		handle handler
		want   []string
	}{
		"400":        {respond(400, `{"error": "`+strings.Repeat("long ", 200)+`"}`), []string{`status 400 Bad Request. The response begins: {"error": "long`, "..."}},
		"401":        {respond(401, ""), []string{"The source has no auth"}},
		"404":        {respond(404, ""), []string{"ignore_status = [404]"}},
		"304":        {respond(304, ""), []string{"status 304"}},
		"login page": {ok("<!DOCTYPE html>\n<html><title>Sign in</title></html>"), []string{"HTML page", "Sign in"}},
		"not JSON":   {ok(`{"data":[1,,2]}`), []string{"status 200 OK, but"}},
	} {
		t.Run(name, func(t *testing.T) {
			wholeAndStreamed(t, func(t *testing.T, stream bool) {
				server := serve(t, c.handle)
				load{url: server.URL, stream: stream, HTTP: providers.HTTP{Retries: 3}}.run(t).failed(t, c.want...)
				equal(t, server.count(), 1)
			})
		})
	}
}

func TestReceiversErrorsAreNeverRetried(t *testing.T) {
	lostDatabase := fmt.Errorf("writing rows: %w", io.ErrUnexpectedEOF)
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		server := serve(t, ok(oneRecord))
		l := load{url: server.URL, stream: stream, HTTP: providers.HTTP{Retries: 3}}
		l.receive = func(providers.Document) error { return lostDatabase }
		equal(t, l.run(t).err, lostDatabase)
		equal(t, server.count(), 1)

		selector, err := format.Options{Records: jsonPath("$.data[*]"), Format: format.JSON, Stream: stream}.NewSelector([]format.Projection{{Parent: -1}})
		equal(t, err, nil)
		l.receive = func(d providers.Document) error {
			return d.Select(selector, func(*format.Row) error { return lostDatabase }, func(format.Record) error { return nil })
		}
		equal(t, l.run(t).err, lostDatabase)
		equal(t, server.count(), 2)
	})
}

func TestBrokenStreamIsDeliveredAgain(t *testing.T) {
	long := `{"data":[` + records(0, 20_000)
	l := paged(serve(t, inTurn(ok(`{"data":[1],"next":"/2"}`), cutOff(long), ok(long+`],"next":"/3"}`), ok(`{"data":[2]}`))).URL, byLink())
	l.stream, l.Retries = true, 1
	var retried []bool
	for _, d := range l.run(t).loaded(t, 1, 20_000, 1).documents {
		retried = append(retried, d.Retried)
	}
	same(t, retried, false, false, true, false)

	l.url = serve(t, inTurn(cutOff(long), respond(204, ""))).URL
	l.run(t).failed(t, "an attempt that broke off had some")
}

func TestConditionAfterTheRecordsOfALongStream(t *testing.T) {
	long := `{"data":[` + records(0, 20_000)
	l := load{url: serve(t, inTurn(ok(long+`],"error":"busy"}`), ok(oneRecord), ok(long+`],"error":"fatal"}`))).URL, stream: true}
	l.RetryWhen, l.FailWhen = []format.Condition{when("$.error", "busy")}, []format.Condition{when("$.error")}
	o := l.run(t).loaded(t, 1)
	equal(t, o.documents[0].Streamed, true)
	equal(t, o.documents[1].Retried, true)
	l.run(t).failed(t, `fail_when holds: $.error is "fatal"`)
}

func TestTimeout(t *testing.T) {
	stallInBody := func(w http.ResponseWriter, r seen) {
		fmt.Fprint(w, `{"data":[1,`)
		w.(http.Flusher).Flush()
		stall(w, r)
	}
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		for _, handle := range []handler{stall, stallInBody} {
			l := load{url: serve(t, handle).URL, stream: stream, HTTP: providers.HTTP{Timeout: 30 * time.Millisecond, Retries: 1}}
			equal(t, l.run(t).failed(t, "timed out", "30ms", "raise timeout").total.Retries, 1)
		}
	})
}

func TestTimeoutDoesNotCountTheReceiver(t *testing.T) {
	t.Parallel()
	const timeout = 500 * time.Millisecond
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		l := load{url: serve(t, ok(`{"data":[`+records(0, 20_000)+`]}`)).URL, stream: stream, HTTP: providers.HTTP{Timeout: timeout}}
		l.receive = func(providers.Document) error {
			time.Sleep(timeout + 100*time.Millisecond)
			return nil
		}
		l.run(t).loaded(t, 20_000)
	})
}

func TestStreamIsDeliveredWhileItArrives(t *testing.T) {
	delivering := make(chan struct{})
	server := serve(t, func(w http.ResponseWriter, r seen) {
		fmt.Fprint(w, `{"data":[`+records(0, 20_000))
		w.(http.Flusher).Flush()
		select {
		case <-delivering:
			fmt.Fprint(w, `]}`)
		case <-r.Context().Done():
		}
	})
	l := load{url: server.URL, stream: true, HTTP: providers.HTTP{Timeout: 5 * time.Second}}
	l.receive = func(providers.Document) error {
		close(delivering)
		return nil
	}
	l.run(t).loaded(t, 20_000)
	same(t, server.header("Accept"), "application/octet-stream")
}

func TestThrottlingHasItsOwnBudget(t *testing.T) {
	server := serve(t, inTurn(
		respond(429, "", "Retry-After", "0.02"),
		respond(403, "", "Retry-After", "0"),
		ok(`{"errors":[{"code":"THROTTLED"}]}`, "Retry-After-Ms", "3"),
		ok(oneRecord),
	))
	l := load{url: server.URL}
	l.RetryWhen, l.FailWhen = []format.Condition{when("$.errors[0].code", "THROTTLED")}, []format.Condition{when("$.errors")}
	o := l.run(t).loaded(t, 1)
	equal(t, o.total.Wait, 23*time.Millisecond)
	equal(t, len(o.warnings), 3)
	equal(t, server.requests[1].at.Sub(server.requests[0].at) >= 20*time.Millisecond, true)

	server = serve(t, respond(429, "", "Retry-After", "0"))
	load{url: server.URL}.run(t).failed(t, "status 429", "rate_limit")
	equal(t, server.count(), mostWaits+1)

	for _, status := range []int{429, 503} {
		l := load{url: serve(t, respond(status, "", "Retry-After", "86400")).URL, HTTP: providers.HTTP{Retries: 1}}
		l.run(t).failed(t, "asks to wait 24h0m0s")
	}
}

func TestA429HoldsBackEveryWorker(t *testing.T) {
	server := serve(t, inTurn(respond(429, "", "Retry-After", "0.1"), ok(oneRecord)))
	source := load{url: server.URL}.source(t)
	read := func(observe func(providers.Activity)) {
		equal(t, source.Read(t.Context(), providers.Fetch{Observe: observe}, func(providers.Document) error { return nil }), nil)
	}
	var other sync.WaitGroup
	read(func(a providers.Activity) {
		if a.Retries > 0 {
			other.Go(func() { read(nil) })
		}
	})
	other.Wait()
	equal(t, server.count(), 3)
	equal(t, server.requests[1].at.Sub(server.requests[0].at) >= 100*time.Millisecond, true)
}

func TestWaitsAreNotUsedUpWhileOthersAreServed(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r seen) {
		if r.number%2 == 1 && r.number < 4*mostWaits {
			respond(429, "", "Retry-After", "0")(w, r)
		} else {
			ok(oneRecord)(w, r)
		}
	})
	source, ignore := load{url: server.URL}.source(t), func(providers.Document) error { return nil }
	overtake := func(a providers.Activity) {
		if a.Retries > 0 {
			equal(t, source.Read(t.Context(), providers.Fetch{}, ignore), nil)
		}
	}
	equal(t, source.Read(t.Context(), providers.Fetch{Observe: overtake}, ignore), nil)
	equal(t, server.count(), 4*mostWaits+1)
}

func TestRetryAfterSpellings(t *testing.T) {
	now := time.Date(2026, 12, 24, 10, 0, 0, 0, time.UTC)
	later := now.Add(90 * time.Second)
	const none = -1
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"90"}}, 90 * time.Second},
		{http.Header{"Retry-After": {"1.5"}}, 1500 * time.Millisecond},
		{http.Header{"Retry-After": {"Thu, 24 Dec 2026 10:01:30 GMT"}}, 90 * time.Second},
		{http.Header{"Retry-After": {"Thursday, 24-Dec-26 10:01:30 GMT"}}, 90 * time.Second},
		{http.Header{"Retry-After": {"Thu Dec 24 10:01:30 2026"}}, 90 * time.Second},
		{http.Header{"Retry-After": {"Thu, 24 Dec 2026 11:01:30 +0100"}}, 90 * time.Second},
		{http.Header{"Retry-After": {"Thu, 24 Dec 2026 10:01:30 UTC"}}, 90 * time.Second},
		{http.Header{"Retry-After": {"2026-12-24T12:01:30+02:00"}}, 90 * time.Second},
		{http.Header{"Retry-After": {fmt.Sprint(later.Unix())}}, 90 * time.Second},
		{http.Header{"Retry-After": {fmt.Sprint(later.UnixMilli())}}, 90 * time.Second},
		{http.Header{"Retry-After": {"Thu, 24 Dec 2026 09:00:00 GMT"}}, 0},
		{http.Header{"Retry-After": {"Thu, 24 Dec 2026 09:00:05 GMT"}, "Date": {"Thu, 24 Dec 2026 09:00:00 GMT"}}, 5 * time.Second},
		{http.Header{"X-Ratelimit-Reset": {fmt.Sprint(later.Unix())}, "X-Ratelimit-Remaining": {"0"}}, 90 * time.Second},
		{http.Header{"X-Ratelimit-Reset": {fmt.Sprint(later.Unix())}, "X-Ratelimit-Remaining": {"12"}}, none},
		{http.Header{"Ratelimit-Reset": {"7"}}, 7 * time.Second},
		{http.Header{"Retry-After": {"-1"}}, none},
		{http.Header{"Retry-After": {"NaN"}}, none},
		{http.Header{"Retry-After": {"soon"}}, none},
	} {
		if got, found := retryAfter(c.header, true, now); found != (c.want != none) || found && got != c.want {
			t.Errorf("%v: got %s, %t; want %s", c.header, got, found, c.want)
		}
	}
	forever, _ := retryAfter(http.Header{"Retry-After": {"1e300"}}, true, now)
	equal(t, forever > mostWaiting, true)
}

func TestRateLimitIsSharedAndCountsRetries(t *testing.T) {
	limit := providers.Rate{Requests: 50, Per: time.Second}
	for name, spec := range map[string]providers.HTTP{
		"by workers":           {RateLimit: limit},
		"by an auth's sources": {Auth: &providers.Auth{Kind: "bearer", Token: "t", RateLimit: limit}},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, respond(500, ""))
			l := load{url: server.URL, HTTP: spec, client: newTestClient(Options{})}
			l.Retries = 1
			source, began := l.source(t), time.Now()
			var workers sync.WaitGroup
			for range 4 {
				own := source
				if spec.Auth != nil {
					own = l.source(t)
				}
				workers.Go(func() { equal(t, own.Read(t.Context(), providers.Fetch{}, nil) != nil, true) })
			}
			workers.Wait()
			equal(t, server.count(), 8)
			equal(t, time.Since(began) >= 7*20*time.Millisecond, true)
		})
	}
}

func TestCancellingEndsAnyWait(t *testing.T) {
	for name, c := range map[string]struct {
		handle handler
		spec   providers.HTTP
	}{
		"response":    {stall, providers.HTTP{Retries: 3}},
		"Retry-After": {respond(429, "", "Retry-After", "600"), providers.HTTP{}},
		"rate_limit":  {respond(500, ""), providers.HTTP{Retries: 1, RateLimit: providers.Rate{Requests: 1, Per: time.Hour}}},
		"poll":        {ok(`{}`), providers.HTTP{Poll: &providers.Poll{Until: when("$.done"), Interval: time.Hour, Repeats: 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer time.AfterFunc(50*time.Millisecond, cancel).Stop()
			if err := (load{url: serve(t, c.handle).URL, HTTP: c.spec, ctx: ctx}).run(t).err; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}
