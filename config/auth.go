package config

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// authBlock is an auth block and what it declares.
type authBlock struct {
	*providers.Auth
	mayTrustHosts bool // trusted_hosts is given, or may be
}

func (l *loader) readAuth(syntax *hclsyntax.Block) *providers.Auth {
	auth := &providers.Auth{Label: labelOf(syntax), Kind: syntax.Labels[0]}
	b := l.open(syntax)
	if b != nil {
		b.documents = &format.Options{Format: format.JSON}
		auth.RateLimit, auth.TrustedHosts = b.rate("rate_limit"), b.trustedHosts()
		language.Find(kinds.Auths, auth.Kind).Decode(b, auth)
	}
	l.auths[auth.Label] = &authBlock{auth, b == nil || len(auth.TrustedHosts) > 0 || !b.Sure("trusted_hosts")}
	return auth
}

var hostPattern = regexp.MustCompile(`^(https?://)?((\*\.)?[\pL\pN_-]+(\.[\pL\pN_-]+)*|\[[0-9a-fA-F:.]+\])(:[0-9]+)?$`)

func (b *block) trustedHosts() []string {
	hosts := b.Texts("trusted_hosts")
	for i, host := range hosts {
		if hosts[i] = strings.TrimSuffix(host, "/"); !hostPattern.MatchString(hosts[i]) {
			b.fail(b.itemAt("trusted_hosts", i), "Invalid trusted_hosts", `Give a host without a path, such as "files.example.com", "example.com:8443" or "*.example.com".`)
		}
	}
	return hosts
}

// Request reads the request that logs in.
func (b *block) Request() providers.Request {
	request := b.readRequest()
	for _, p := range request.parts() {
		b.hideLogin(p.preview)
	}
	if !request.complete() {
		return providers.Request{}
	}
	rendered, err := request.render(providers.Scope{})
	b.check("url", err)
	return rendered
}
