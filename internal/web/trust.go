package web

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Trust says where credentials and configured headers may go.
type Trust struct {
	Origins []Origin // of the URLs that the configuration itself gives
	Hosts   []Origin // trusted_hosts
	// Plain lets hosts be reached without TLS, because the source itself is.
	Plain bool
}

// Origin is a scheme, host and port. Of a trusted host, the scheme and port
// may be empty, and the host may begin with "*.".
type Origin struct{ scheme, host, port string }

// OriginOf fills in the default port.
func OriginOf(u *url.URL) Origin {
	return Origin{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}

var hostPattern = lazy.Regexp(`^(?:(https?)://)?((?:\*\.)?[\pL\pN_-]+(?:\.[\pL\pN_-]+)*\.?|\[[0-9a-f:.]+\])(?::([0-9]+))?/?$`)

// ParseTrustedHosts reads the entries of trusted_hosts.
func ParseTrustedHosts(texts ...string) (hosts []Origin, err error) {
	for _, text := range texts {
		parts := hostPattern.FindStringSubmatch(strings.ToLower(text))
		if parts == nil {
			return nil, fmt.Errorf(`%q in trusted_hosts is not a host such as "api.example.com", "api.example.com:8443" or "*.example.com"`, text)
		}
		scheme, host, port := parts[1], parts[2], parts[3]
		hosts = append(hosts, Origin{scheme, strings.Trim(host, "[]"), cmp.Or(port, defaultPorts[scheme])})
	}
	return hosts, nil
}

// WithOrigin returns t with the origin of u trusted too.
func (t Trust) WithOrigin(u *url.URL) Trust {
	if origin := OriginOf(u); !slices.Contains(t.Origins, origin) {
		t.Origins = append(slices.Clip(t.Origins), origin)
	}
	return t
}

// Allows reports whether credentials may go to u.
func (t Trust) Allows(u *url.URL) bool {
	target := OriginOf(u)
	for _, o := range t.Origins {
		upgraded := o == Origin{"http", target.host, "80"} && target == Origin{"https", o.host, "443"}
		if o == target || upgraded {
			return true
		}
	}
	return slices.ContainsFunc(t.Hosts, func(h Origin) bool {
		suffix, wildcard := strings.CutPrefix(h.host, "*")
		return (h.host == target.host || wildcard && strings.HasSuffix(target.host, suffix)) &&
			(h.port == "" || h.port == target.port) &&
			(h.scheme == target.scheme || h.scheme == "" && (target.scheme == "https" || t.Plain))
	})
}

// IsLoopback reports whether u is an address of this machine.
func IsLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// AsTrustedHost is the entry of trusted_hosts that would admit u.
func AsTrustedHost(u *url.URL) string {
	if u.Scheme == "http" {
		return "http://" + u.Host
	}
	return u.Host
}
