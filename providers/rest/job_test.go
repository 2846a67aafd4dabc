package rest

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func untilDone(repeats int) *providers.Poll {
	return &providers.Poll{Until: when("$.state", "DONE"), FailsOn: []string{"FAILED"}, Interval: time.Millisecond, Repeats: repeats}
}

func TestPollingTheSourcesURL(t *testing.T) {
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		server := serve(t, inTurn(
			respond(202, ""), respond(404, "not yet"), respond(500, ""), ok(`{"state":"PENDING"}`),
			ok(`{"state":"DONE","data":[1,2],"next":"/2"}`), ok(oneRecord),
		))
		l := paged(server.URL, byLink())
		l.stream, l.Poll, l.Retries, l.IgnoreStatus = stream, untilDone(3), 1, []int{404}
		equal(t, len(l.run(t).loaded(t, 2, 1).documents), 2)

		l = load{url: serve(t, inTurn(ok("wait", "X-State", "busy"), ok(oneRecord, "X-State", "ready"))).URL, stream: stream}
		l.Poll = &providers.Poll{Until: format.Condition{Header: "X-State", Equals: []string{"ready"}}, Repeats: 1}
		l.run(t).loaded(t, 1)
	})
}

func TestPollingEndsBadly(t *testing.T) {
	for _, warn := range []bool{false, true} {
		server := serve(t, ok(`{"state":"PENDING"}`))
		l := load{url: server.URL, HTTP: providers.HTTP{Poll: untilDone(2)}}
		l.Poll.WarnOnTimeout = warn
		o := l.run(t).failed(t, `not ready at request 3 of 3: $.state is "PENDING"`)
		equal(t, errors.Is(o.err, providers.ErrSkipped), warn)
		equal(t, server.count(), 3)

		server = serve(t, ok(`{"state":"FAILED","why":"no such year"}`))
		l.url = server.URL
		o = l.run(t).failed(t, `$.state is "FAILED", which fails_on lists`, "no such year")
		equal(t, errors.Is(o.err, providers.ErrSkipped), false)
		equal(t, server.count(), 1)
	}
}

func job(server *api) load {
	at := func(prefix, name string) providers.RequestTemplate {
		return func(scope providers.Scope) (providers.Request, error) {
			for _, field := range scope.Job {
				if field.Name == name {
					return providers.Request{URL: prefix + field.Value.Text, HostFromData: prefix == ""}, nil
				}
			}
			return providers.Request{}, errors.New("no job." + name)
		}
	}
	l := load{options: format.Options{Format: format.NDJSON}}
	l.Auth = &providers.Auth{Kind: "bearer", Token: "job-token"}
	l.Retries, l.Request, l.Poll = 1, at("", "file"), untilDone(5)
	l.Start = &providers.Start{
		Request:  fixed(providers.Request{Method: http.MethodPost, URL: server.URL + "/jobs"}),
		Captures: []providers.Capture{{Name: "id", Path: jsonPath("$.jobId")}},
	}
	l.Poll.Request, l.Poll.Captures = at(server.URL+"/jobs/", "id"), []providers.Capture{{Name: "file", Path: jsonPath("$.file")}}
	return l
}

func TestStartPollDownload(t *testing.T) {
	storage := serve(t, ok("{}\n{}\n"))
	for _, elsewhere := range []bool{false, true} {
		server := serve(t, inTurn(
			respond(202, `{"jobId":9007199254740993}`), ok(`{"state":"PENDING"}`), respond(503, ""),
			func(w http.ResponseWriter, r seen) {
				host := "http://" + r.Host
				if elsewhere {
					host = storage.URL
				}
				ok(`{"state":"DONE","file":"`+host+`/f?sig=signed"}`)(w, r)
			},
			ok("{}\n{}\n"),
		))
		contains(t, job(server).run(t).loaded(t, 2).documents[0].Response.URL, "/f?sig=(sensitive)")
		same(t, server.each(func(r seen) string { return r.Method + " " + r.RequestURI })[:2], "POST /jobs", "GET /jobs/9007199254740993")
		equal(t, server.header("Authorization")[server.count()-1], "Bearer job-token")
	}
	same(t, storage.uris(), "/f?sig=signed")
	same(t, storage.header("Authorization"), "")
}

func TestStartFails(t *testing.T) {
	for want, handle := range map[string]handler{
		"start: status 500": respond(500, ""),
		`no value at $.jobId to capture as job.id. The response begins: {"id":1}`: ok(`{"id":1}`),
	} {
		server := serve(t, handle)
		job(server).run(t).failed(t, want)
		equal(t, server.count(), 1)
	}
}
