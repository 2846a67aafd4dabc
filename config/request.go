package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/render"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var contentTypes = map[string]string{
	"json": "application/json",
	"form": "application/x-www-form-urlencoded",
	"xml":  "application/xml; charset=utf-8",
	"text": "text/plain; charset=utf-8",
}

// request is the arguments that describe an HTTP request.
type request struct {
	*block
	method, bodyKind, contentType string
	url, query, headers, body     part

	hostFromData      bool     // in any branch of the url
	namesCredential   bool     // by a name such as Authorization
	credentialHeaders []string // whose values are known only during a load
}

// part is an argument of a request, and the block that holds it.
type part struct {
	argument
	in   *block
	name string
}

func (b *block) part(name string) part {
	return part{b.expression(name), b, name}
}

// rehearse renders each value that p's conditionals can give, and reports the first error.
func rehearse[T any](p part, use func(expr.Value) (T, error)) {
	if p.node == nil {
		return
	}
	for _, variant := range p.preview.Variants() {
		_, err := use(variant)
		if !p.in.check(p.name, err) {
			return
		}
	}
}

// renderPart evaluates a part that may be left out.
func renderPart[T any](p part, f expr.Frame, use func(expr.Value) (T, error)) (result T, err error) {
	if p.node == nil {
		return result, nil
	}
	v, err := p.node(f)
	if err != nil {
		return result, err
	}
	result, err = use(v)
	if err != nil {
		return result, expr.Errorf(p.in.at(p.name), "Invalid "+p.name, "%s: %v", p.name, err)
	}
	return result, nil
}

func (b *block) readRequest() *request {
	r := &request{
		block:   b,
		method:  b.Text("method"),
		url:     b.part("url"),
		query:   b.part("query"),
		headers: b.part("headers"),
	}
	b.hideURL(r.url.preview)
	r.readBody()
	for _, p := range []part{r.query, r.headers, r.body} {
		r.namesCredential = b.hideNamed(p.preview) || r.namesCredential
	}
	eachNamed(r.headers.preview, func(name string, item expr.Value) {
		if !item.Known() && secret.Judge(name) == secret.Certain {
			r.credentialHeaders = append(r.credentialHeaders, name)
		}
	})
	rehearse(r.url, func(v expr.Value) (string, error) {
		url, fromData, err := render.URL(v)
		r.hostFromData = r.hostFromData || fromData
		return url, err
	})
	rehearse(r.query, render.Params)
	rehearse(r.headers, render.Headers)
	rehearse(r.body, r.renderBody)
	return r
}

func (r *request) readBody() {
	b := r.nested("body")
	if b == nil {
		return
	}
	var bodies []string
	for _, a := range b.schema.Arguments {
		if a.Type != language.Text {
			b.expression(a.Name)
			bodies = append(bodies, a.Name)
		}
	}
	r.bodyKind = b.ExactlyOne(bodies...)
	r.body = part{b.evaluated[r.bodyKind], b, r.bodyKind}
	// A Content-Type header decides how a text body is escaped, too.
	fallback := contentTypes[r.bodyKind]
	if i := indexFold(r.headers.preview.Keys(), "Content-Type"); i >= 0 && r.headers.preview.Items()[i].IsPlain() {
		fallback = r.headers.preview.Items()[i].Text
	}
	r.contentType = cmp.Or(b.Text("content_type"), fallback)
}

func (r *request) renderBody(v expr.Value) ([]byte, error) {
	return render.Body(r.bodyKind, r.contentType, v)
}

func (r *request) parts() []part { return []part{r.url, r.query, r.headers, r.body} }

// Request reads the request that logs in.
func (b *block) Request() providers.Request {
	request := b.readRequest()
	for _, p := range request.parts() {
		b.hideLogin(p.preview)
	}
	inDoubt := func(p part) bool { return p.node != nil && (!p.preview.WhollyKnown() || !p.in.Sure(p.name)) }
	if request.url.node == nil || slices.ContainsFunc(request.parts(), inDoubt) {
		return providers.Request{}
	}
	rendered, err := request.render(*cmp.Or(b.context.row, &providers.Scope{}))
	b.check("url", err)
	return rendered
}

func (r *request) render(s providers.Scope) (providers.Request, error) {
	f := expr.Frame{Scope: &s}
	out := providers.Request{Method: r.method, BodyKind: r.bodyKind, ContentType: r.contentType}
	var urlErr, queryErr, headersErr, bodyErr error
	out.URL, urlErr = renderPart(r.url, f, func(v expr.Value) (url string, err error) {
		url, out.HostFromData, err = render.URL(v)
		return url, err
	})
	out.Query, queryErr = renderPart(r.query, f, render.Params)
	out.Headers, headersErr = renderPart(r.headers, f, render.Headers)
	out.Body, bodyErr = renderPart(r.body, f, r.renderBody)
	// Data may have made a credential, such as a job's token or an encoded "user:password".
	for _, header := range out.Headers {
		if slices.Contains(r.credentialHeaders, header.Name) {
			r.secrets.AddSent(header.Name, header.Value, false)
		}
	}
	return out, cmp.Or(urlErr, queryErr, headersErr, bodyErr)
}

func (r *request) carriesSecret() bool {
	inQuery := false
	for _, piece := range r.url.preview.Pieces() {
		if inQuery && piece.Sensitive() {
			return true
		}
		inQuery = inQuery || piece.Known() && strings.Contains(piece.Text, "?")
	}
	return r.namesCredential || slices.ContainsFunc([]part{r.query, r.headers, r.body}, func(p part) bool { return p.preview.Sensitive() })
}

var userInfo = lazy.Regexp(`^([^/]*//)[^/?#]*@`)

// summary writes a URL or path for a plan: as it will be where that is known,
// and else as written.
func (p part) summary() string {
	pieces := p.preview.Pieces()
	if !p.preview.Known() && len(pieces) == 1 && p.node != nil {
		// The text of a conditional could hold a secret, so show its first branch.
		pieces = p.preview.Variants()[0].Pieces()
		if len(pieces) == 1 && pieces[0].Text == "" {
			return "(known after apply)"
		}
	}
	var text strings.Builder
	for i, piece := range pieces {
		if piece.Sensitive() && (i > 0 || !piece.Known()) {
			piece.Text = secret.Mask
		} else if piece.Sensitive() {
			piece.Text, _, _ = strings.Cut(piece.Text, "?")
		}
		text.WriteString(piece.Text)
	}
	return p.in.secrets.Scrub(userInfo.ReplaceAllString(strings.TrimSpace(text.String()), "$1"))
}
