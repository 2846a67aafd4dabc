package rest

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

// byRange asks for records with a Range header, and has an argument of its own.
type byRange struct {
	paging.Listing
	received int
}

func (b *byRange) Next(previous *paging.Page) (paging.Step, error) {
	if previous != nil && previous.Records == 0 {
		return paging.Step{}, nil
	}
	if previous != nil {
		b.received += previous.Records
	}
	next := b.Request.WithPublicHeader("Range", fmt.Sprintf("%s=%d-", b.Own.Text["unit"], b.received))
	return paging.Step{Request: next, Odds: paging.Possible}, nil
}

func addKind[K language.Kind](t *testing.T, list *[]K, kind K) {
	before := *list
	*list = append(slices.Clip(before), kind)
	t.Cleanup(func() { *list = before })
}

func TestANewPaginatorGetsTheSharedRules(t *testing.T) {
	addKind(t, &paging.Kinds, &paging.Kind{
		Block: language.Block{Name: "range"},
		New:   func(l paging.Listing) paging.Pager { return &byRange{Listing: l} },
	})
	run := func(spec providers.Pagination, pages ...handler) (*api, *outcome) {
		spec.Kind, spec.Own = "range", &own.Arguments{Text: map[string]string{"unit": "items"}}
		server := serve(t, inTurn(pages...))
		return server, paged(server.URL, &spec).run(t)
	}
	first, second := ok(`{"data":[1,2],"more":true}`), ok(`{"data":[3],"more":false}`)
	stopWhen := new(when("$.more", "false"))

	server, o := run(providers.Pagination{EndStatus: 416}, first, second, respond(416, ""))
	same(t, o.loaded(t, 2, 1).warnings)
	same(t, server.header("Range"), "items=0-", "items=2-", "items=3-")
	_, o = run(providers.Pagination{StopWhen: stopWhen}, first, second)
	o.loaded(t, 2, 1)
	_, o = run(providers.Pagination{StopWhen: stopWhen}, first, ok(`{"data":[]}`))
	contains(t, fmt.Sprint(o.loaded(t, 2, 0).warnings), "$.more says that there is more")
	_, o = run(providers.Pagination{MaxPages: 1}, first, second)
	o.failed(t, "max_pages (1)")
	_, o = run(providers.Pagination{}, first)
	o.failed(t, "seems to ignore which page is asked for")
}

func TestANewAuthCanSignEachAttemptAndAnswerAChallenge(t *testing.T) {
	send := func(req *http.Request, _ auth.Token, next auth.Wire) (*http.Response, error) {
		challenge, err := next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		challenge.Body.Close()
		signed := req.Clone(req.Context())
		signed.Header.Set("Signature", fmt.Sprint(challenge.Header.Get("Nonce"), " ", req.ContentLength))
		signed.Body, _ = req.GetBody()
		return next.RoundTrip(signed)
	}
	addKind(t, &auth.Kinds, &auth.Kind{
		Block: language.Block{Name: "challenge"},
		New:   func(*providers.Auth, *secret.Set) (auth.Method, error) { return auth.Method{Send: send}, nil },
	})
	server := serve(t, inTurn(respond(401, "", "Nonce", "a"), respond(500, ""), respond(401, "", "Nonce", "b"), ok(oneRecord)))
	l := load{HTTP: providers.HTTP{Auth: &providers.Auth{Kind: "challenge"}, Retries: 1}}
	l.Request = fixed(providers.Request{Method: http.MethodPost, URL: server.URL, Body: []byte("query")})
	equal(t, l.run(t).loaded(t, 1).total.Requests, 4)
	same(t, server.header("Signature"), "", "a 5", "", "b 5")
	same(t, server.bodies(), "query", "query", "query", "query")
}

func TestAPaginationWithoutAKindFollowsLinks(t *testing.T) {
	server := serve(t, inTurn(ok(`{"data":[1]}`, "X-Next", "/2"), ok(`{"data":[2]}`)))
	paged(server.URL, &providers.Pagination{Header: "X-Next"}).run(t).loaded(t, 1, 1)
}

func TestAnUnknownKindOfAuthIsRefused(t *testing.T) {
	_, err := NewClient(Options{}).Source(&providers.HTTP{Auth: &providers.Auth{Label: "shop", Kind: "key"}}, format.Options{})
	failsWith(t, err, `auth.shop: "key" is not a kind of auth`)
}
