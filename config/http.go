package config

import (
	"net/http"
	"strconv"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

func (s *sourceBlock) Connection() *providers.HTTP {
	h := &providers.HTTP{Timeout: s.Duration("timeout"), Retries: s.Integer("retries")}
	s.auth = referTo(s.block, address.Auth, "auth", authsOf)
	if s.auth != nil && s.auth.isOff {
		s.Invalid("auth", "auth.%s has enabled = false. Choose another under the same condition, or null to send no credentials.", s.auth.Label)
	}
	if s.auth != nil {
		h.Auth = s.auth.Auth
	}
	if s.auth != nil && s.auth.tenants != nil {
		s.useTenants(h)
	}
	if b := s.nested("tls"); b != nil {
		h.TLS = providers.TLS{CAFile: b.Text("ca_file"), CertFile: b.Text("cert_file"), KeyFile: b.Text("key_file")}
		if b.Has("cert_file") || b.Has("key_file") {
			b.Require("cert_file", "key_file")
		}
	}
	return h
}

func (s *sourceBlock) Requests() (_ *providers.HTTP, shown string) {
	h := s.Connection()
	h.RateLimit, h.IgnoreStatus, h.TrustedHosts = s.rate("rate_limit"), s.readIgnoredStatuses(), s.trustedHosts()
	s.HTTP = h

	s.context.jobKnown = true
	s.readStart()
	s.readPoll()
	s.readConditions()
	main := s.readStep(s.block)
	h.Request, h.Method = main.render, main.method
	h.Pagination = s.readPagination(main)
	s.Format.Lookups = append(s.Format.Lookups, web.Lookups(h)...)
	return h, main.method + " " + main.url.summary()
}

// readStep reads one of the source's requests.
func (s *sourceBlock) readStep(b *block) *request {
	r := b.readRequest()
	s.requestParts = append(s.requestParts, r.parts()...)
	if s.Control != nil {
		s.Control.noteSentColumns(r)
	}
	s.requestsInDoubt = s.requestsInDoubt || !b.Sure("url", "query", "headers", "body", "start", "poll") || r.body.in != nil && !r.body.in.Sure(r.body.name)
	const list = `trusted_hosts = ["api.example.com"], or ["*.example.com"]`
	switch {
	case !s.Sure("auth", "trusted_hosts") || len(s.HTTP.TrustedHosts) > 0 || !r.hostFromData:
	case s.auth != nil && !s.auth.mayTrustHosts:
		s.fail(b.at("url"), "Missing trusted_hosts", "Data supplies this URL's host, so the credentials could be sent anywhere. List the hosts that may have them in auth.%s: %s.", s.auth.Label, list)
	case s.auth == nil && r.carriesSecret():
		s.fail(b.at("url"), "Missing trusted_hosts", "Data supplies this URL's host, so the secret in this request could be sent anywhere. List the hosts that may have it in this source: %s.", list)
	}
	return r
}

func (s *sourceBlock) readIgnoredStatuses() (statuses []int) {
	a := s.declared("ignore_status")
	for i, text := range s.Texts("ignore_status") {
		status, err := strconv.Atoi(text)
		if err != nil || status < a.Least || status > a.Most {
			s.fail(s.itemAt("ignore_status", i), "Invalid ignore_status", "This must be an HTTP status from %d to %d, such as 404.", a.Least, a.Most)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// completeHTTP settles what depends on the source's tables, and reports whether it may have none.
func (s *sourceBlock) completeHTTP() (mayBeAction bool) {
	h := s.HTTP
	h.Action = len(s.Tables) == 0 && h.Method != http.MethodGet
	if h.Action && !s.Has("retries") && (h.Method == http.MethodPost || h.Method == http.MethodPatch) {
		h.Retries = 0
	}
	return h.Action || !s.Sure("method")
}
