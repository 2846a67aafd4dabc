package rest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// trust says where credentials and configured headers may go.
type trust struct {
	origins []origin // of the URLs that the configuration spells out
	hosts   []origin // trusted_hosts
	// plain lets hosts be reached without TLS, because the source itself is.
	plain bool
}

// origin is a scheme, host and port. Of a trusted host, the scheme and port
// may be empty, and the host may begin with "*.".
type origin struct{ scheme, host, port string }

func originOf(u *url.URL) origin {
	return origin{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}

func parseTrustedHosts(texts []string) ([]origin, error) {
	hosts := make([]origin, len(texts))
	for i, text := range texts {
		var err error
		if hosts[i], err = parseTrustedHost(text); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func parseTrustedHost(text string) (origin, error) {
	spelled := text
	if !strings.Contains(text, "://") {
		spelled = "//" + text
	}
	u, err := url.Parse(spelled)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" ||
		strings.Contains(strings.TrimPrefix(u.Host, "*."), "*") {
		return origin{}, fmt.Errorf(`%q in trusted_hosts is not a host such as "api.example.com", "api.example.com:8443" or "*.example.com"`, text)
	}
	return originOf(u), nil
}

func (t trust) withOrigin(u *url.URL) trust {
	t.origins = append(slices.Clip(t.origins), originOf(u))
	return t
}

func (t trust) allows(u *url.URL) bool {
	target := originOf(u)
	for _, o := range t.origins {
		upgraded := o == origin{"http", target.host, "80"} && target == origin{"https", o.host, "443"}
		if o == target || upgraded {
			return true
		}
	}
	return slices.ContainsFunc(t.hosts, func(h origin) bool {
		suffix, wildcard := strings.CutPrefix(h.host, "*")
		return (h.host == target.host || wildcard && strings.HasSuffix(target.host, suffix)) &&
			(h.port == "" || h.port == target.port) &&
			(h.scheme == target.scheme || h.scheme == "" && (target.scheme == "https" || t.plain))
	})
}

func isLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// asTrustedHost is the entry of trusted_hosts that would admit u.
func asTrustedHost(u *url.URL) string {
	if u.Scheme == "http" {
		return "http://" + u.Host
	}
	return u.Host
}
