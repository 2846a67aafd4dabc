package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// An auth block that uses each is decoded again for each control row, so a
// row's values meet the same rules as written ones.

// tenants are the distinct settings that control rows have given one auth block, whichever their source.
type tenants struct {
	sync.Mutex
	bySettings map[string]*providers.Auth
}

// tenancy is one source's use of an auth block that has each in it.
type tenancy struct {
	*authBlock
	source *sourceBlock
	// columns are those that the block reads, in lower case. The empty name stands for all.
	columns []string
	byRow   map[string]*providers.Auth // by the values of columns; the lock of tenants guards it
}

// useTenants checks the source's auth against its control rows.
func (s *sourceBlock) useTenants(h *providers.HTTP) {
	t := &tenancy{authBlock: s.auth, source: s, byRow: map[string]*providers.Auth{}}
	if s.Control == nil {
		first := t.eachUses[0].SourceRange()
		s.Invalid("auth", "%s reads %s, at %s, and %s has no control rows to supply that. Give this source a for_each or a control block, or an auth without each.",
			t.Address(), s.source(first), where(first), s.Address())
		return
	}
	for _, use := range t.eachUses {
		column := stepName(use, 1)
		if s.each.IsValue && column == "value" {
			column = stepName(use, 2)
		}
		t.columns = append(t.columns, strings.ToLower(column))
	}
	b := t.block.open(t.block.syntax)
	b.context.source = s
	b.decodeAuth(&providers.Auth{Kind: t.Kind})
	t.noteCredentials(b)
	for _, name := range addressArguments(b) {
		rehearse(b.part(name), func(v expr.Value) (string, error) {
			text, hostFromData, err := render.URL(v)
			if hostFromData && !t.mayTrustHosts {
				b.fail(b.at(name), "Missing trusted_hosts", `Data supplies this URL's host, so the credentials could be sent anywhere. List the hosts that may have them in this block: `+
					`trusted_hosts = ["login.example.com"], or [each.host] for each tenant's own.`)
			}
			return text, err
		})
	}
	h.AuthFor = t.authFor
}

// addressArguments are the URLs of an auth block that use each.
func addressArguments(b *block) (names []string) {
	for _, a := range b.schema.Arguments {
		if (a.Type == language.URL || a.Type == language.Template) && b.expression(a.Name).uses["each"] {
			names = append(names, a.Name)
		}
	}
	return names
}

func (t *tenancy) reads(column string) bool {
	return slices.Contains(t.columns, "") || slices.Contains(t.columns, strings.ToLower(column))
}

// authFor is providers.HTTP.AuthFor.
func (t *tenancy) authFor(row []providers.Field) (*providers.Auth, error) {
	var values []byte
	for _, field := range row {
		if t.reads(field.Name) {
			values = fmt.Appendf(values, "%q%d%q", field.Name, field.Value.Kind, field.Value.Text)
		}
	}
	t.tenants.Lock()
	defer t.tenants.Unlock()
	if spec := t.byRow[string(values)]; spec != nil {
		return spec, nil
	}
	spec, err := t.decodeFor(row)
	if err != nil {
		return nil, err
	}
	settings := settingsOf(spec)
	if spec.Own != nil && spec.Own.Headers != nil { // they read the row when a request is sent
		settings += string(values)
	}
	if t.tenants.bySettings[settings] == nil {
		spec.Tenant, t.tenants.bySettings[settings] = t.nameOf(row), spec
	}
	t.byRow[string(values)] = t.tenants.bySettings[settings]
	return t.tenants.bySettings[settings], nil
}

// settingsOf spells all that a row can change in spec, and no pointer.
func settingsOf(spec *providers.Auth) string {
	flat := *spec
	flat.OAuth2, flat.Login, flat.Own, flat.MovedFrom = nil, nil, nil, nil
	text := fmt.Sprintf("%#v %#v %#v", flat, spec.OAuth2, spec.Own)
	if spec.Login != nil {
		login := *spec.Login
		login.TokenPath = nil
		text += fmt.Sprintf(" %#v", login)
	}
	return text
}

// decodeFor runs during a load, so it has a report of its own.
func (t *tenancy) decodeFor(row []providers.Field) (*providers.Auth, error) {
	l, apart := *t.block.loader, *t.block.shared
	apart.report = newReport(l.secrets)
	apart.files, l.shared = l.files, &apart

	b := l.open(t.block.syntax)
	b.context = scope{source: t.source, row: &providers.Scope{Each: row}}
	fromData := map[string]string{}
	for _, name := range addressArguments(b) {
		if text, hostFromData := b.encodeURL(name); hostFromData {
			fromData[name] = text
		}
	}
	spec := new(*t.Auth) // decoding replaces all that the arguments set
	b.decodeAuth(spec)
	b.refuseWildcardsFromData()
	for name, text := range fromData {
		b.requireTrust(name, text, spec.TrustedHosts)
	}
	for _, d := range apart.diagnostics() {
		if !d.Warning {
			return nil, fmt.Errorf("%s line %d: %s: %s", d.File, d.Line, d.Summary, strings.TrimSuffix(d.Detail, "."))
		}
	}
	for _, isUnsure := range b.unsure {
		if isUnsure {
			return nil, errors.New("a variable that it needs has no value")
		}
	}
	return spec, nil
}

// encodeURL puts a row's values into a URL as a source's url takes them, so that none can lead to another host or path.
func (b *block) encodeURL(name string) (text string, hostFromData bool) {
	a := b.expression(name)
	if !a.preview.Known() || a.preview.IsNull() {
		return "", false
	}
	text, hostFromData, err := render.URL(a.preview)
	if b.check(name, err) && b.declared(name).Type == language.URL { // a Template is encoded when its request is made
		b.hideURL(a.preview)
		a.preview = expr.String(text)
		b.evaluated[name] = a
	}
	return text, hostFromData && err == nil
}

func (b *block) refuseWildcardsFromData() {
	b.expression("trusted_hosts").preview.Leaves(func(leaf expr.Value) {
		if leaf.Origin != expr.Authored && strings.Contains(leaf.Text, "*") {
			b.Invalid("trusted_hosts", "A control row can supply a host, but no wildcard.")
		}
	})
}

func (b *block) requireTrust(name, text string, trustedHosts []string) {
	hosts, hostsErr := web.ParseTrustedHosts(trustedHosts...)
	target, urlErr := url.Parse(text)
	if cmp.Or(hostsErr, urlErr) != nil || !b.Sure("trusted_hosts") { // the arguments' own rules have refused these
		return
	}
	if !(web.Trust{Hosts: hosts, Plain: web.IsLoopback(target)}).Allows(target) {
		b.Invalid(name, "The control row supplies the host %s, which is not in trusted_hosts, so no credentials were sent.", web.AsTrustedHost(target))
	}
}

// nameOf is a row's providers.Auth.Tenant. It prefers the control key, and then the columns that the block reads.
func (t *tenancy) nameOf(row []providers.Field) string {
	control := t.source.Control
	inKey := func(column string) bool { return indexFold(control.Key, column) >= 0 }
	for _, suits := range []func(string) bool{inKey, t.reads, func(string) bool { return true }} {
		for _, field := range row {
			text := field.Value.Text
			if suits(field.Name) && text != "" && !control.SendsAsCredential(field.Name) && t.block.secrets.Scrub(text) == text {
				return field.Name + "=" + text
			}
		}
	}
	return "COLUMN=VALUE"
}
