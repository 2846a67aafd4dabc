package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// mostEndpoints bounds the requests of one draft, and its length.
const mostEndpoints = 50

// A survey samples the chosen endpoints of an API's document.
type survey struct {
	*discovery
	doc       *apidoc.Document
	server    *request // its URL is the base of the endpoints
	chosen    []apidoc.Choice
	endpoints map[apidoc.Choice]*endpoint
	sampled   []*endpoint // each after its parent
}

// fromSpec is Run for an OpenAPI or OData document.
func (d *discovery) fromSpec(ctx context.Context) (*Result, error) {
	d.Draft.Label = "spec" // for the warnings of its request
	doc, at, err := d.readSpec(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{discovery: d, doc: doc, endpoints: map[apidoc.Choice]*endpoint{}}
	s.chosen, err = d.opts.Choose(doc)
	if err != nil {
		return nil, err
	}
	if len(s.chosen) > mostEndpoints {
		return nil, fmt.Errorf("that is %d endpoints, and one draft takes up to %d; choose with -filter or -pick", len(s.chosen), mostEndpoints)
	}
	if err := s.connect(at); err != nil {
		return nil, err
	}
	var failures []error
	for _, choice := range s.chosen {
		e := s.sample(ctx, choice)
		if ctx.Err() != nil || s.isHopeless(e.err) {
			return nil, cmp.Or(ctx.Err(), e.err)
		} else if e.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.shown(), e.err))
			d.warnInDraft(e.shown()+" is left out, as it could not be sampled", e.err)
		}
		e.want()
	}
	if len(failures) == len(s.chosen) {
		return nil, cmp.Or(failures...)
	}
	if err := s.draft(ctx); err != nil {
		return nil, err
	}
	return &d.Result, nil
}

// isHopeless reports whether every other endpoint would fail too. Trying them all could lock an account.
func (s *survey) isHopeless(err error) bool {
	_, isUnreachable := errors.AsType[*net.OpError](err)
	return len(s.sampled) == 0 && (isUnreachable || statusOf(err) == http.StatusUnauthorized && s.server.auth != nil)
}

func statusOf(err error) int {
	if failure, ok := errors.AsType[web.StatusError](err); ok {
		return failure.Status()
	}
	return 0
}

// readSpec also returns the document's URL, which is nil for a file.
func (d *discovery) readSpec(ctx context.Context) (doc *apidoc.Document, at *url.URL, err error) {
	name, source := d.opts.Spec, &config.Source{Kind: "file"}
	if strings.Contains(name, "://") {
		at, err = parseURL(name)
		if err != nil {
			return nil, nil, err
		}
		if doc := d.hostedElsewhere(ctx, *at); doc != nil {
			return doc, at, nil
		}
		r, err := d.specRequest(*at)
		if err != nil {
			return nil, nil, err
		}
		name, source = r.url.String(), r.unpaged(r.url.String())
	} else if info, err := os.Stat(name); err != nil || info.IsDir() {
		return nil, nil, errors.New("there is no such file for -spec; for a document on a server, begin its URL with https://") // name may hold a password
	} else {
		source.Files = &providers.Files{Pattern: func(providers.Scope) (string, error) { return glob.Literal(filepath.ToSlash(name)), nil }}
	}
	doc, err = d.document(ctx, name, source)
	return doc, at, err
}

func (d *discovery) document(ctx context.Context, name string, source *config.Source) (*apidoc.Document, error) {
	const margin = 16 // so that a document that is too large can be told from one that just fits
	text, err := d.text(ctx, source, apidoc.MostBytes+margin)
	if err != nil {
		return nil, err
	}
	doc, err := apidoc.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return doc, nil
}

// hostedElsewhere returns a public document whose API is on another server. The credentials
// in the flags are for that one, though the user has not named it.
func (d *discovery) hostedElsewhere(ctx context.Context, at url.URL) *apidoc.Document {
	if d.opts.Target != "" || at.User != nil || d.opts.TokenEnv+d.opts.Auth == "" && len(d.opts.Headers) == 0 {
		return nil
	}
	bare := &discovery{project: d.project, Result: Result{Draft: d.Draft}}
	r, err := bare.requestFor(&at)
	if err != nil {
		return nil
	}
	doc, err := d.document(ctx, "", r.unpaged(r.url.String()))
	if err != nil || serverAt(doc, &at) != nil { // the request with credentials then says what is wrong
		return nil
	}
	return doc
}

// text returns the start of a source's first document.
func (d *discovery) text(ctx context.Context, source *config.Source, most int64) (text string, err error) {
	source.Format = format.Options{Format: format.Text, Encoding: d.opts.Encoding, Head: most, RecordsOptional: true}
	err = d.read(ctx, source, func(_ context.Context, document providers.Document) (err error) {
		text, err = wholeText(document, format.Text)
		return cmp.Or(err, peek.ErrEnough)
	})
	return text, err
}

// specRequest asks for the document. The user's credentials are for the API, and go to no other server.
func (d *discovery) specRequest(at url.URL) (*request, error) {
	alone := &discovery{project: d.project, opts: d.opts, Result: Result{Draft: &config.Draft{}}}
	if d.opts.Target != "" {
		server, err := parseURL(d.opts.Target)
		switch {
		case err != nil:
			return nil, err
		case web.OriginOf(server) != web.OriginOf(&at):
			alone.opts = Options{}
		case at.User == nil:
			at.User = server.User
		}
	}
	// An OData service refuses to describe itself in the format of its records.
	alone.opts.Headers = slices.DeleteFunc(slices.Clone(alone.opts.Headers), func(h providers.Param) bool { return strings.EqualFold(h.Name, "Accept") })
	return alone.requestFor(&at)
}

// connect settles where the requests go, and how they sign in.
func (s *survey) connect(spec *url.URL) error {
	base, err := s.baseURL(spec)
	if err != nil {
		return err
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), strings.TrimRight(base.RawPath, "/")
	name := nameOfURL(base, s.opts.Environ)
	const mostWords = 3
	if title := slices.DeleteFunc(words(s.doc.Title), func(w string) bool { return fillerWords.has(w) || version.MatchString(w) }); len(title) > 0 {
		name = strings.Join(title[:min(len(title), mostWords)], "_")
	}
	s.nameSource(name)
	if s.doc.OData > 0 && !slices.ContainsFunc(s.opts.Headers, func(h providers.Param) bool { return strings.EqualFold(h.Name, "Accept") }) {
		accept := "application/json"
		if s.doc.OData == 4 {
			accept += ";IEEE754Compatible=true" // or a service may round decimals and large integers
		}
		s.opts.Headers = append(slices.Clone(s.opts.Headers), providers.Param{Name: "Accept", Value: accept})
	}
	s.server, err = s.requestFor(base)
	return err
}

// baseURL is on the server that the user named. Of a server in the document, only the path is taken.
func (s *survey) baseURL(spec *url.URL) (*url.URL, error) {
	if s.opts.Target != "" {
		base, err := parseURL(s.opts.Target)
		if err != nil {
			return nil, err
		}
		if spec != nil && base.User == nil && web.OriginOf(spec) == web.OriginOf(base) {
			base.User = spec.User
		}
		if strings.Trim(base.Path, "/") == "" {
			stated := cmp.Or(serverAt(s.doc, base), s.doc.Servers[0])
			base.Path, base.RawPath = cmp.Or(spec, base).ResolveReference(stated).Path, ""
		}
		return base, nil
	}
	const advice = "give the API's address after the flags, as in: decant discover -spec=DOCUMENT -out=api.hcl %s"
	if spec == nil && s.doc.Servers[0].Host == "" {
		return nil, fmt.Errorf("the document does not say where the API is; "+advice, "https://HOST/PATH")
	}
	stated := serverAt(s.doc, spec)
	if stated == nil {
		return nil, fmt.Errorf("decant calls only a server that you name, and not one that is merely in the document; "+advice, s.doc.Servers[0])
	}
	base := *spec
	base.Path, base.RawPath = spec.ResolveReference(stated).Path, ""
	// What else a service's metadata needs, such as sap-client, its entity sets need too.
	base.RawQuery = withoutParams(spec.RawQuery, func(name, value string) bool {
		return strings.HasPrefix(name, "$") || s.doc.OData == 0 && !isSecretParam(name, value)
	})
	return &base, nil
}

// serverAt returns the document's first server that is relative, or on u's host.
func serverAt(doc *apidoc.Document, u *url.URL) *url.URL {
	for _, server := range doc.Servers {
		if u != nil && (server.Host == "" || strings.EqualFold(server.Hostname(), u.Hostname())) {
			return server
		}
	}
	return nil
}

// address is the URL of a path below the server.
func (s *survey) address(path string) string {
	base, query, _ := strings.Cut(s.server.url.String(), "?")
	return strings.TrimSuffix(base+path+"?"+query, "?")
}

// draft writes the endpoints that are wanted, as one file.
func (s *survey) draft(ctx context.Context) error {
	wanted := slices.DeleteFunc(s.sampled, func(e *endpoint) bool { return !e.isWanted })
	for _, e := range wanted {
		e.askOfParent()
	}
	auth := s.server.draft.Auth
	s.draftSource(s.server.draft)
	database, base := s.Draft.Source.Database, s.sharedBase(len(wanted))
	s.Draft.Source, s.Draft.Others, s.Format = nil, map[string]*config.DraftSource{}, wanted[0].Format
	sources, tables := newNamer(longestTable, unnamed, s.declared["source"]), slices.Clone(s.declared["table"])
	for _, e := range wanted {
		label := sources.take(e.setting.name)
		if err := e.draft(ctx, tables); err != nil {
			return fmt.Errorf("%s: %w", e.shown(), err)
		}
		source := e.source
		source.Database, source.More.Base = database, base
		if s.Draft.Source == nil {
			source.More.DeclaresBase = base != s.folderBase(base.URL)
			s.Draft.Label, s.Draft.Source = label, source
		} else {
			if auth != nil {
				source.Auth, source.More.Auth = nil, auth.Label
			}
			e.Draft.Tables[0].Source, s.Draft.Others[label] = label, source
		}
		for _, table := range e.Draft.Tables {
			tables = append(tables, table.Label)
		}
		omitDefaultTypes(e.Draft.Tables)
		s.report(e, label)
	}
	if unread := s.doc.Unread; len(unread) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Not followed, so the sample alone says what they hold: $ref %.300s.", someOf(unread)))
	}
	return nil
}

// sharedBase is the folder's variable or local for the server, or else a new local if several sources need one.
func (s *survey) sharedBase(sources int) drafting.Base {
	address, _, _ := strings.Cut(s.server.url.String(), "?")
	if base := s.folderBase(address); base.URL != "" || sources == 1 {
		return base
	}
	return drafting.Base{Root: "local", Name: newLabel(s.Draft.Label+" url", s.declared["locals"]), URL: address}
}
