package rest

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

func byOffset() *providers.Pagination {
	return &providers.Pagination{Kind: "offset", In: "query", Param: "offset", SizeParam: "limit", Size: 100}
}

func byOffsetWithTotal() *providers.Pagination {
	paging := byOffset()
	paging.Path = jsonPath("$.total")
	return paging
}

func byLink() *providers.Pagination {
	return &providers.Pagination{Kind: "next_link", Path: jsonPath("$.next")}
}

func byToken() *providers.Pagination {
	return &providers.Pagination{Kind: "token", In: "query", Param: "after", Path: jsonPath("$.next")}
}

func paged(url string, paging *providers.Pagination) load {
	return load{url: url, HTTP: providers.HTTP{Pagination: paging}}
}

func offsetOf(r seen) int {
	offset, _ := strconv.Atoi(r.URL.Query().Get("offset"))
	return offset
}

func (a *api) offsets() []string {
	return a.each(func(r seen) string { return r.URL.Query().Get("offset") })
}

func listing(total, size int) handler {
	return func(w http.ResponseWriter, r seen) {
		fmt.Fprintf(w, `{"data":[%s],"total":%d}`, records(offsetOf(r), min(offsetOf(r)+size, total)), total)
	}
}

func TestPagingByWhatPagesSay(t *testing.T) {
	untilNoMore := byToken()
	untilNoMore.StopWhen = new(when("$.has_more", "false"))
	lastID := byToken()
	lastID.Path = jsonPath("$.data[-1].id")

	for name, c := range map[string]struct {
		paging  *providers.Pagination
		pages   []string
		uris    []string
		counts  []int
		warning string
	}{
		"stop_when beats a token": {
			paging: untilNoMore,
			pages:  []string{`{"data":[1],"next":"a","has_more":true}`, `{"data":[2,3],"next":"b","has_more":false}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?x=1&after=a"}, counts: []int{1, 2},
		},
		"more is promised without a token": {
			paging: untilNoMore,
			pages:  []string{`{"data":[1],"has_more":true}`},
			uris:   []string{"/api/v3/jobs?x=1"}, counts: []int{1},
			warning: "$.has_more says that there is more, but the next page cannot be asked for, because $.next is absent",
		},
		"a promise outlasts an empty page without a flag": {
			paging: untilNoMore,
			pages:  []string{`{"data":[1],"next":"a","has_more":true}`, `{"data":[]}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?x=1&after=a"}, counts: []int{1, 0},
			warning: "page 1: $.has_more says that there is more",
		},
		"a last page with records may leave the flag out": {
			paging: untilNoMore,
			pages:  []string{`{"data":[1],"next":"a","has_more":true}`, `{"data":[2]}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?x=1&after=a"}, counts: []int{1, 1},
		},
		"relative links": {
			paging: byLink(),
			pages:  []string{`{"data":[1],"next":"?page=2"}`, `{"data":[2],"next":"/api/v3/jobs?p=3"}`, `{"data":[3]}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?page=2", "/api/v3/jobs?p=3"}, counts: []int{1, 1, 1},
		},
		"a token is encoded": {
			paging: byToken(),
			pages:  []string{`{"data":[1],"next":"a+b/c=="}`, `{"data":[2],"next":""}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?x=1&after=a%2Bb%2Fc%3D%3D"}, counts: []int{1, 1},
		},
		"a link goes unchanged": {
			paging: byLink(),
			pages:  []string{`{"data":[1],"next":"/a%2Fb('x')?z=%2B+%2b&$skip=1&a;b"}`, `{"data":[2],"next":"/a%2Fb c?f=x eq 'é'#top"}`, `{"data":[3],"next":false}`},
			uris:   []string{"/api/v3/jobs?x=1", "/a%2Fb('x')?z=%2B+%2b&$skip=1&a;b", "/a%2Fb%20c?f=x%20eq%20'%C3%A9'"}, counts: []int{1, 1, 1},
		},
		"empty pages with links, and a null last page": {
			paging: byLink(),
			pages:  []string{`{"data":[],"next":"?2"}`, `{"data":[],"next":"?3"}`, `{"data":[1],"next":"?4"}`, `{"data":null,"next":null}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?2", "/api/v3/jobs?3", "/api/v3/jobs?4"}, counts: []int{0, 0, 1, 0},
		},
		"the last record's id": {
			paging: lastID,
			pages:  []string{`{"data":[{"id":1},{"id":9007199254740993}]}`, `{"data":[]}`},
			uris:   []string{"/api/v3/jobs?x=1", "/api/v3/jobs?x=1&after=9007199254740993"}, counts: []int{2, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wholeAndStreamed(t, func(t *testing.T, stream bool) {
				server := serve(t, func(w http.ResponseWriter, r seen) { fmt.Fprint(w, c.pages[r.number-1]) })
				l := paged(server.URL+"/api/v3/jobs?x=1", c.paging)
				l.stream = stream
				o := l.run(t).loaded(t, c.counts...)
				same(t, server.uris(), c.uris...)
				equal(t, len(o.warnings) > 0, c.warning != "")
				contains(t, fmt.Sprint(o.warnings), c.warning)
			})
		})
	}
}

func TestOffsetAdvancesByRecordsReceived(t *testing.T) {
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		server := serve(t, listing(5, 2))
		l := paged(server.URL+"/?limit=7&q=a", byOffset())
		l.stream = stream
		l.run(t).loaded(t, 2, 2, 1, 0)
		same(t, server.offsets(), "0", "2", "4", "5")
		equal(t, server.uris()[1], "/?q=a&offset=2&limit=100")
	})
}

func TestEmptyBodyEndsOnlyAListingOfLines(t *testing.T) {
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		l := paged(serve(t, inTurn(ok(oneRecord), ok(""))).URL, byOffset())
		l.stream = stream
		l.run(t).failed(t, "page 2", "empty")
		l.url, l.options.Format = serve(t, inTurn(ok("{}\n{}\n"), ok(""))).URL, format.NDJSON
		l.run(t).loaded(t, 2)
	})
}

func TestTotals(t *testing.T) {
	t.Run("saves the last request", func(t *testing.T) {
		o := paged(serve(t, listing(5, 2)).URL, byOffsetWithTotal()).run(t).loaded(t, 2, 2, 1)
		equal(t, o.total.TotalRecords, 5)
	})
	t.Run("offsets from 1", func(t *testing.T) {
		paging := byOffsetWithTotal()
		paging.Start = 1
		server := serve(t, inTurn(ok(`{"data":[1,2],"total":"3"}`), ok(`{"data":[3],"total":"3"}`)))
		paged(server.URL, paging).run(t).loaded(t, 2, 1)
		same(t, server.offsets(), "1", "3")
	})
	t.Run("too low", func(t *testing.T) {
		server := serve(t, inTurn(ok(`{"data":[1,2],"total":1}`), ok(`{"data":[3],"total":1}`), ok(`{"data":[]}`)))
		paged(server.URL, byOffsetWithTotal()).run(t).loaded(t, 2, 1, 0)
	})
	t.Run("too high", func(t *testing.T) {
		server := serve(t, inTurn(ok(`{"data":[1],"total":9}`), ok(`{"data":[],"total":9}`)))
		o := paged(server.URL, byOffsetWithTotal()).run(t).loaded(t, 1, 0, 0, 0, 0, 0, 0)
		contains(t, fmt.Sprint(o.warnings), "the total is 9 records, but only 1 came")
	})
	t.Run("a server that fails past an empty page is no end", func(t *testing.T) {
		const empty = `{"data":[],"total":9}`
		server := serve(t, inTurn(ok(`{"data":[1],"total":9}`), ok(empty), ok(empty), respond(500, "")))
		paged(server.URL, byOffsetWithTotal()).run(t).failed(t, "status 500")
	})
	t.Run("absent", func(t *testing.T) {
		o := paged(serve(t, inTurn(ok(oneRecord), ok(`{"data":[]}`))).URL, byOffsetWithTotal()).run(t).loaded(t, 1, 0)
		contains(t, fmt.Sprint(o.warnings), "$.total is absent")
	})
	t.Run("not a number", func(t *testing.T) {
		paged(serve(t, ok(`{"data":[1],"total":"many"}`)).URL, byOffsetWithTotal()).run(t).failed(t, `$.total is "many"`)
	})
	for _, start := range []int{0, 1} {
		t.Run(fmt.Sprint("pages from ", start), func(t *testing.T) {
			server := serve(t, func(w http.ResponseWriter, r seen) {
				ok(`{"data":[`+r.Header.Get("Page")+`]}`, "X-Total-Pages", "3")(w, r)
			})
			paging := &providers.Pagination{Kind: "page", In: "header", Param: "Page", Start: start, Header: "x-total-pages"}
			o := paged(server.URL, paging).run(t).loaded(t, 1, 1, 1)
			same(t, server.header("Page"), fmt.Sprint(start), fmt.Sprint(start+1), fmt.Sprint(start+2))
			equal(t, o.total.TotalPages, 3)
		})
	}
}

func TestPagingThatCannotFinishFails(t *testing.T) {
	limited := func(paging *providers.Pagination) *providers.Pagination {
		paging.MaxPages = 2
		return paging
	}
	endless := func(w http.ResponseWriter, r seen) { fmt.Fprintf(w, `{"data":[%d],"next":"?%[1]d"}`, r.number) }
	for name, c := range map[string]struct {
		paging   *providers.Pagination
		handle   handler
		requests int
		want     string
	}{
		"the offset is ignored": {byOffset(), ok(oneRecord), 2, `page 2: the same records came on an earlier page, so the server seems to ignore "offset" in the query`},
		"the token is ignored":  {byToken(), func(w http.ResponseWriter, r seen) { fmt.Fprintf(w, `{"data":[1],"next":%d}`, r.number) }, 2, "seems to ignore"},
		"a token repeats":       {byToken(), inTurn(ok(`{"data":[1],"next":"a"}`), ok(`{"data":[2],"next":"a"}`)), 3, "the same request brought the same records again"},
		"links form a ring":     {byLink(), inTurn(ok(`{"data":[],"next":"/b"}`), ok(`{"data":[],"next":"/a"}`)), 2, "would repeat an earlier one"},
		"a flag for a link":     {byLink(), ok(`{"data":[],"next":true}`), 1, "$.next is true, which is no next link"},
		"a link to a file":      {byLink(), ok(`{"data":[],"next":"file:///x"}`), 1, "must begin with https://"},
		"max_pages of links":    {limited(byLink()), endless, 2, "max_pages (2)"},
		"max_pages of offsets":  {limited(byOffset()), endless, 3, "max_pages (2)"},
		"max_pages by total":    {limited(byOffsetWithTotal()), listing(5, 2), 2, "max_pages (2)"},
		"the list goes missing": {byOffset(), inTurn(ok(oneRecord), ok(`{"ok":false}`)), 2, "page 2"},
	} {
		t.Run(name, func(t *testing.T) {
			wholeAndStreamed(t, func(t *testing.T, stream bool) {
				server := serve(t, c.handle)
				l := paged(server.URL+"/a", c.paging)
				l.stream = stream
				l.run(t).failed(t, c.want)
				equal(t, server.count(), c.requests)
			})
		})
	}
	t.Run("but exactly max_pages is fine", func(t *testing.T) {
		paged(serve(t, listing(4, 2)).URL, limited(byOffset())).run(t).loaded(t, 2, 2, 0)
	})
}

func TestErrorWithStatus200OnPageTwo(t *testing.T) {
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		l := paged(serve(t, inTurn(ok(`{"ok":true,"data":[1],"next":"a"}`), ok(`{"ok": false, "error": "gone"}`))).URL, byToken())
		l.stream, l.FailWhen, l.options.RecordsOptional = stream, []format.Condition{when("$.ok", "false")}, true
		o := l.run(t).failed(t, "page 2", "fail_when holds: $.ok is false", `"error": "gone"`)
		equal(t, len(o.documents), 1)
	})
}

func TestIgnoredStatusWhilePaging(t *testing.T) {
	for name, c := range map[string]struct {
		paging *providers.Pagination
		status int
		ends   bool
	}{
		"404 past the last offset": {byOffset(), 404, true},
		"403 at an offset":         {byOffset(), 403, false},
		"404 before the total":     {byOffsetWithTotal(), 404, false},
		"404 at a link":            {byLink(), 404, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := paged(serve(t, inTurn(ok(`{"data":[1],"next":"/b","total":2}`), respond(c.status, "no"))).URL, c.paging)
			l.IgnoreStatus = []int{c.status}
			if c.ends {
				l.run(t).loaded(t, 1)
			} else {
				l.run(t).failed(t, "in the middle of the listing")
			}
			l.run(t).loaded(t) // now it is the first page
		})
	}
}

func TestAFlagThatSaidMoreOutlastsAnAnswerWithoutOne(t *testing.T) {
	for _, status := range []int{http.StatusNoContent, http.StatusNotFound} {
		paging := byOffset()
		paging.StopWhen, paging.EndStatus = new(when("$.more", "false")), http.StatusNotFound
		server := serve(t, inTurn(ok(`{"data":[1],"more":true}`), respond(status, "")))
		o := paged(server.URL, paging).run(t).loaded(t, 1)
		contains(t, fmt.Sprint(o.warnings), "page 1: $.more says that there is more, but no more records came")
	}
}

func TestAPageWithoutRecordsOrFlagBetweenOthersWarns(t *testing.T) {
	paging := byOffset()
	paging.StopWhen = new(when("$.more", "false"))
	server := serve(t, inTurn(ok(`{"data":[1],"more":true}`), respond(204, ""), ok(`{"data":[3],"more":false}`)))
	contains(t, fmt.Sprint(paged(server.URL, paging).run(t).loaded(t, 1, 1).warnings), "page 2 had neither records nor the flag")
}

func TestAFieldOfTheRecordsPromisesNoMorePages(t *testing.T) {
	paging := byOffset()
	paging.StopWhen = new(when("$.data[*].last", "true"))
	server := serve(t, inTurn(ok(`{"data":[{"last":false}]}`), ok(`{"data":[]}`)))
	same(t, paged(server.URL, paging).run(t).loaded(t, 1, 0).warnings)
}

func TestARedirectToTheSameListOnAnotherHostWarns(t *testing.T) {
	other := serve(t, ok(oneRecord))
	for target, warns := range map[string]bool{"/repos": true, "/signed/download": false} {
		l := load{url: serve(t, respond(http.StatusTemporaryRedirect, "", "Location", other.URL+target)).URL + "/repos"}
		l.Auth = &providers.Auth{Kind: "bearer", Token: "made-up-token"}
		equal(t, len(l.run(t).loaded(t, 1).warnings) > 0, warns)
	}
}

func TestPagingInTheBody(t *testing.T) {
	for _, c := range []struct{ kind, body, param, token, want string }{
		{"json", `{"n":12345678901234567890.10,"variables":{"first":5}}`, "variables.after", `"a\"b"`, `{"n":12345678901234567890.10,"variables":{"first":5,"after":"a\"b"}}`},
		{"json", `{"after": null, "z": [1, 2]}`, "after", `9007199254740993`, `{"after":9007199254740993,"z":[1, 2]}`},
		{"json", `{"after":"0"}`, "after", `7`, `{"after":"7"}`},
		{"json", `{"v":null}`, "v.w.after", `[1,"x"]`, `{"v":{"w":{"after":[1,"x"]}}}`},
		{"json", `{"page.token":""}`, "page.token", `"t"`, `{"page.token":"t"}`},
		{"form", `a=1+2&after=old`, "after", `"x&y"`, `a=1+2&after=x%26y`},
	} {
		server := serve(t, inTurn(ok(`{"data":[1],"next":`+c.token+`}`), ok(`{"data":[2]}`)))
		l := paged("", byToken())
		l.Pagination.In, l.Pagination.Param = "body", c.param
		l.Request = fixed(providers.Request{Method: http.MethodPost, URL: server.URL, Body: []byte(c.body), BodyKind: c.kind})
		l.run(t).loaded(t, 1, 1)
		same(t, server.bodies(), c.body, c.want)
	}
	for body, want := range map[[2]string]string{{"xml", "<a/>"}: "needs a json or form body", {"json", `{"v":[1]}`}: "not an object"} {
		req, err := web.NewRequest(providers.Request{URL: "http://127.0.0.1", BodyKind: body[0], Body: []byte(body[1])}, nil)
		equal(t, err, nil)
		_, err = req.WithParam("body", "v.after", schema.Raw{})
		failsWith(t, err, want)
	}
}

func TestHeaderTokenEndsAsTheTextNull(t *testing.T) {
	server := serve(t, inTurn(ok(`{"data":[1]}`, "Sforce-Locator", "MTA"), ok(`{"data":[2]}`, "Sforce-Locator", "null")))
	paged(server.URL, &providers.Pagination{Kind: "token", Param: "locator", Header: "sforce-locator"}).run(t).loaded(t, 1, 1)
	same(t, server.uris(), "/", "/?locator=MTA")
}

func TestLinkHeader(t *testing.T) {
	for want, lines := range map[string][]string{
		"/2":       {`</1>; rel="prev", </2>; rel="next", </9>; rel="last"`},
		"/a,b;c":   {`</a,b;c>;REL=Next`},
		"/several": {`</1>; rel=first`, `</several>; rel="last next"`},
		"/real":    {`</fake>; title="x, </y>; rel=next"; rel=prev, </real> ; type=a ; rel = next`},
		"/bare":    {`/bare`},
		"":         {`</1>; rel="next-archive", </2>; x-rel=next`},
	} {
		equal(t, web.NextLink(http.Header{"Link": lines}, "link").Text, want)
	}
	server := serve(t, inTurn(ok(`{"data":[1]}`, "Link", `<?page=2>; rel="next"`), respond(204, "", "Link", `<?page=3>; rel="next"`), ok(`{"data":[2]}`)))
	paged(server.URL+"/issues", &providers.Pagination{Kind: "next_link", Header: "Link"}).run(t).loaded(t, 1, 1)
	same(t, server.uris(), "/issues", "/issues?page=2", "/issues?page=3")
}

func TestLinkIsResolvedAgainstWhereARedirectLed(t *testing.T) {
	server := serve(t, inTurn(respond(302, "", "Location", "/v2/items"), ok(`{"data":[1],"next":"?p=2"}`), ok(`{"data":[2]}`)))
	paged(server.URL+"/v1/items", byLink()).run(t).loaded(t, 1, 1)
	equal(t, server.uris()[2], "/v2/items?p=2")
}

func TestLoopGuardIsBoundedAndFindsLongLoops(t *testing.T) {
	const lead, loop = 3 * mostRemembered, 2*mostRemembered + 1
	var guard loopGuard
	for i := range uint64(10 * lead) {
		value := i
		if i >= lead {
			value = lead + (i-lead)%loop
		}
		if guard.repeats(value) {
			equal(t, i >= lead+loop, true)
			equal(t, len(guard.first), mostRemembered)
			return
		}
	}
	t.Fatal("the loop was not found")
}

func TestResumeURL(t *testing.T) {
	server := serve(t, ok(oneRecord))
	l := paged(server.URL+"/tenant%201/delta?top=5&code=secret-code", byLink())
	l.Auth = &providers.Auth{Kind: "api_key", Query: "key", Token: "secret-key"}
	l.fetch.ResumeURL = server.URL + "/***/delta()?token=a%2Bb&key=***&code=***"
	l.run(t).loaded(t, 1)
	same(t, server.uris(), "/tenant%201/delta()?token=a%2Bb&code=secret-code&key=secret-key")
}
