package config

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

var httpContents = requestContents.and(contents{
	"auth timeout retries rate_limit ignore_status trusted_hosts",
	"fail_when retry_when tls pagination start poll",
})

const mostRetries = 9

func (s *sourceBlock) readHTTP() {
	h := &providers.HTTP{
		Timeout:      s.positiveDuration("timeout", time.Minute),
		Retries:      s.integer("retries", 1, 0, mostRetries),
		RateLimit:    s.rate("rate_limit"),
		IgnoreStatus: s.readIgnoredStatuses(),
		TrustedHosts: s.trustedHosts(),
	}
	s.HTTP = h
	if s.auth = referTo(s.block, "auth", "auth", s.auths); s.auth != nil {
		h.Auth = s.auth.Auth
	}
	for _, syntax := range s.all("fail_when") {
		h.FailWhen = append(h.FailWhen, *s.open(syntax, conditionContents).condition(s.paths()))
	}
	for _, syntax := range s.all("retry_when") {
		h.RetryWhen = append(h.RetryWhen, *s.open(syntax, conditionContents).condition(s.paths()))
	}
	if b := s.nested("tls", contents{arguments: "ca_file cert_file key_file"}); b != nil {
		h.TLS = providers.TLS{CAFile: b.filePath("ca_file", ""), CertFile: b.filePath("cert_file", ""), KeyFile: b.filePath("key_file", "")}
		if b.has("cert_file") || b.has("key_file") {
			b.require("cert_file", "key_file")
		}
	}

	requestScope := scope{roots: "each cursor job run", source: s, jobKnown: true}
	s.readStart(&requestScope)
	s.readPoll(&requestScope)
	main := s.readStep(s.block, requestScope, http.MethodGet)
	h.Request, h.Method = main.render, main.method
	h.Pagination = s.readPagination(main)
	s.Summary = main.method + " " + main.url.summary()
	s.Format.Lookups = append(s.Format.Lookups, lookups(h)...)
}

// readStep reads one of the source's requests.
func (s *sourceBlock) readStep(b *block, in scope, method string) *request {
	r := b.readRequest(in, method)
	s.requestParts = append(s.requestParts, r.parts()...)
	if s.Control != nil {
		s.Control.noteSentColumns(r)
	}
	s.requestsInDoubt = s.requestsInDoubt || !b.sure("url", "query", "headers", "body", "start", "poll") || r.body.in != nil && !r.body.in.sure(r.body.name)
	const list = `trusted_hosts = ["api.example.com"], or ["*.example.com"]`
	switch {
	case !s.sure("auth", "trusted_hosts") || len(s.HTTP.TrustedHosts) > 0 || !r.hostFromData():
	case s.auth != nil && !s.auth.mayTrustHosts:
		s.fail(b.at("url"), "Missing trusted_hosts", "Data supplies this URL's host, so the credentials could be sent anywhere. List the hosts that may have them in auth.%s: %s.", s.auth.Label, list)
	case s.auth == nil && r.carriesSecret():
		s.fail(b.at("url"), "Missing trusted_hosts", "Data supplies this URL's host, so the secret in this request could be sent anywhere. List the hosts that may have it in this source: %s.", list)
	}
	return r
}

func (s *sourceBlock) readIgnoredStatuses() (statuses []int) {
	for i, text := range s.texts("ignore_status") {
		status, err := strconv.Atoi(text)
		if err != nil || status < 200 || status > 599 {
			s.fail(s.itemAt("ignore_status", i), "Invalid ignore_status", "This must be an HTTP status from 200 to 599, such as 404.")
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// completeHTTP settles what depends on the source's tables.
func (s *sourceBlock) completeHTTP() {
	h := s.HTTP
	h.Action = len(s.Tables) == 0 && h.Method != http.MethodGet
	if h.Action && !s.has("retries") && (h.Method == http.MethodPost || h.Method == http.MethodPatch) {
		h.Retries = 0
	}
}

var conditionContents = contents{arguments: "path header equals"}

func (b *block) condition(options *format.Options) *format.Condition {
	c := &format.Condition{Path: b.path("path", options), Header: b.headerName("header", ""), Equals: b.texts("equals")}
	b.exactlyOne("path", "header")
	if b.attribute("equals") != nil && b.sure("equals") && len(c.Equals) == 0 {
		b.invalid("equals", "This needs at least one value that is not null. Without equals, the condition holds for any value that is not null or empty.")
	}
	return c
}

// lookups lists the paths that are read from the source's own responses.
func lookups(h *providers.HTTP) []*format.Path {
	var paths []*format.Path
	for _, condition := range slices.Concat(h.FailWhen, h.RetryWhen) {
		paths = append(paths, condition.Path)
	}
	if p := h.Pagination; p != nil {
		paths = append(paths, p.Path)
		if p.StopWhen != nil {
			paths = append(paths, p.StopWhen.Path)
		}
	}
	if h.Poll != nil && h.Poll.Request == nil {
		paths = append(paths, h.Poll.Format.Lookups...)
	}
	return withoutNil(paths)
}

func withoutNil(paths []*format.Path) []*format.Path {
	return slices.DeleteFunc(paths, func(p *format.Path) bool { return p == nil })
}
