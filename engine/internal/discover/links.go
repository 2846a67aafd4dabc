package discover

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

var nextInHeader = regexp.MustCompile(`(?i)<([^>]*)>[^<]*rel="?([^",;]* )?next\b`)

// otherOrigin returns the entry of trusted_hosts that would admit a link, or
// nothing if the link gets the credentials of the first request anyway.
func otherOrigin(first *url.URL, link string) string {
	next, err := first.Parse(strings.TrimSpace(link))
	if err != nil {
		return ""
	}
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	same := next.Scheme == first.Scheme && port(next) == port(first)
	upgraded := first.Scheme == "http" && port(first) == "80" && next.Scheme == "https" && port(next) == "443"
	switch {
	case strings.EqualFold(next.Hostname(), first.Hostname()) && (same || upgraded):
		return ""
	case next.Scheme == "http":
		return "http://" + next.Host
	}
	return next.Host
}

// noteLink remembers where the first next link that leaves the origin goes.
func (g *guesser) noteLink(link string) {
	g.elsewhere = cmp.Or(g.elsewhere, otherOrigin(g.URL, link))
}
