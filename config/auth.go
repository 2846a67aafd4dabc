package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// authBlock is an auth block and what it declares.
type authBlock struct {
	*providers.Auth
	mayTrustHosts bool // trusted_hosts is given, or may be
}

func (l *loader) readAuth(syntax *hclsyntax.Block) *providers.Auth {
	spec := &providers.Auth{Label: labelOf(syntax), Kind: syntax.Labels[0]}
	b := l.open(syntax)
	if b != nil {
		b.documents = &format.Options{Format: format.JSON}
		spec.RateLimit, spec.TrustedHosts = b.rate("rate_limit"), b.trustedHosts()
		language.Find(auth.Kinds, spec.Kind).Decode(b, spec)
	}
	l.auths[spec.Label] = &authBlock{spec, b == nil || len(spec.TrustedHosts) > 0 || !b.Sure("trusted_hosts")}
	return spec
}

func (b *block) trustedHosts() []string {
	hosts := b.Texts("trusted_hosts")
	for i, host := range hosts {
		hosts[i] = strings.TrimSuffix(host, "/")
		if _, err := web.ParseTrustedHosts(host); err != nil {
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
