package discover

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var (
	plainHeaders = vocabularyOf("accept acceptlanguage contenttype useragent prefer consistencylevel origin xrequestedwith soapaction")
	siteOnly     = lazy.Regexp(`^https?://[^/@?#]+/?$`)
	tokenLike    = lazy.Regexp(`[\w+%-]{20,}`)
	// Such as SalesOrderHeadersV2 and quarterly_report_2026.
	wordsAndNumber = lazy.Regexp(`^([A-Z]?[a-z]{2,}[_-]?)+[Vv]?[\d_-]{0,10}$`)
)

// unmistakable is the length from which a value does not match by chance.
const unmistakable = 8

// Variable is released as engine.DraftVariable, so no field may change or go.
type Variable struct {
	Name  string
	Holds string // such as "the api_key parameter"
	Set   bool   // it already has the value that was used
}

// request is a URL and headers, with the secrets in them set apart.
type request struct {
	url       *url.URL // without secrets, but for those in its path
	query     []providers.Param
	headers   []providers.Param
	body      *body // nil without one
	auth      *providers.Auth
	draft     config.DraftSource // its InPath, Query, Headers and Auth
	variables []Variable
	secrets   []string

	label   string
	environ []string
}

// newRequest takes the secrets out of u and headers. The first becomes an auth
// block with that label. A secret that some variable of environ holds is read
// from that variable. tokenEnv, unless empty, names one that holds a bearer token.
func newRequest(u *url.URL, headers []providers.Param, tokenEnv, label string, environ []string) (*request, error) {
	r := &request{url: u, label: label, environ: environ}
	if tokenEnv != "" {
		if err := r.takeToken(tokenEnv); err != nil {
			return nil, err
		}
	}
	if u.User != nil {
		password, _ := u.User.Password()
		r.setAuth(providers.Auth{Kind: "basic", Username: u.User.Username(), Password: password}, "")
		r.draft.Auth.UsernameEnv = r.variable("username", "the user name", r.auth.Username)
		if password == "" { // the user name is the key
			r.secrets = append(r.secrets, r.auth.Username)
		} else {
			r.draft.Auth.Env = r.secret("password", "the password", password)
		}
	}
	u.User, u.Fragment, u.RawFragment = nil, "", ""
	for _, header := range headers {
		r.addHeader(header)
	}
	// A key in the path cannot be told from an id, so both are taken if they look random.
	for part := range strings.SplitSeq(u.EscapedPath(), "/") {
		part = extensions.ReplaceAllString(part, "")
		if isHeldAsSecret(part, environ) || looksRandom(part) && !isGUID(part) && !wordsAndNumber.MatchString(part) {
			env := r.secret("path key", "the part of the URL's path that looks like a key", part)
			r.draft.InPath = append(r.draft.InPath, config.DraftParam{Value: part, Env: env})
		}
	}
	u.RawQuery = strings.ReplaceAll(withoutParams(u.RawQuery, r.takeSecretParam), " ", "%20")
	return r, nil
}

// takeToken never quotes name, which may be the token itself by mistake.
func (r *request) takeToken(name string) error {
	if r.url.User != nil {
		return errors.New("the URL has a user name, so -token-env cannot be used too")
	}
	for _, assignment := range r.environ {
		if token, ok := strings.CutPrefix(assignment, name+"="); ok && token != "" {
			r.setAuth(providers.Auth{Kind: "bearer", Token: token}, name)
			r.secrets = append(r.secrets, token)
			r.variables = append(r.variables, Variable{name, "the bearer token", true})
			return nil
		}
	}
	return errors.New("-token-env takes the name of an environment variable, without $, and that one is not set")
}

// setAuth drafts an auth block whose secret is in the variable env.
func (r *request) setAuth(auth providers.Auth, env string) {
	auth.Label = r.label
	r.auth, r.draft.Auth = &auth, &config.DraftAuth{Label: r.label, Kind: auth.Kind, Header: auth.Header, Query: auth.Query, Env: env}
}

// addHeader takes every header for a secret, but for a few that never are.
func (r *request) addHeader(h providers.Param) {
	holds := "the " + h.Name + " header"
	scheme, credential, _ := strings.Cut(h.Value, " ")
	isAuthorization := strings.EqualFold(h.Name, "Authorization")
	if isAuthorization {
		r.secrets = append(r.secrets, credential)
	}
	switch {
	case plainHeaders.names(h.Name) || squash(h.Name) == "referer" && siteOnly.MatchString(h.Value) || strings.HasSuffix(squash(h.Name), "version"):
		r.headers, r.draft.Headers = append(r.headers, h), append(r.draft.Headers, config.DraftParam{Name: h.Name, Value: h.Value})
	case r.auth == nil && isAuthorization && strings.EqualFold(scheme, "Bearer"):
		r.setAuth(providers.Auth{Kind: "bearer", Token: credential}, r.secret("token", "the bearer token", credential))
	case r.auth == nil && secret.Judge(h.Name) > secret.Harmless:
		r.setAuth(providers.Auth{Kind: "api_key", Header: h.Name, Token: h.Value}, r.secret(h.Name, holds, h.Value))
	default:
		r.headers = append(r.headers, h)
		r.draft.Headers = append(r.draft.Headers, config.DraftParam{Name: h.Name, Env: r.secret(h.Name, holds, h.Value)})
	}
}

func isSecretParam(name, value string) bool {
	return value != "" && secret.Judge(name) > secret.Harmless && (name != "code" || looksRandom(value))
}

func (r *request) takeSecretParam(name, value string) bool {
	if !isSecretParam(name, value) {
		return false
	}
	env := r.secret(name, "the "+name+" parameter", value)
	if r.auth == nil {
		r.setAuth(providers.Auth{Kind: "api_key", Query: name, Token: value}, env)
	} else {
		r.query = append(r.query, providers.Param{Name: name, Value: value})
		r.draft.Query = append(r.draft.Query, config.DraftParam{Name: name, Env: env})
	}
	return true
}

func isHeldAsSecret(text string, environ []string) bool {
	return len(text) >= unmistakable && slices.ContainsFunc(environ, func(assignment string) bool {
		name, value, _ := strings.Cut(assignment, "=")
		return value == text && secret.Judge(name) > secret.Harmless
	})
}

func (r *request) secret(name, holds, value string) string {
	r.secrets = append(r.secrets, value)
	return r.variable(name, holds, value)
}

func (r *request) variable(name, holds, value string) string {
	taken := each.Map(r.variables, func(v Variable) string { return v.Name })
	v := Variable{Name: strings.ToUpper(newLabel(r.label+" "+strings.TrimPrefix(strings.ToLower(name), "x-"), taken)), Holds: holds}
	v.Set = slices.Contains(r.environ, v.Name+"="+value)
	for _, assignment := range r.environ {
		holder, held, _ := strings.Cut(assignment, "=")
		if !v.Set && held == value && len(value) >= unmistakable && holder != "_" {
			v.Name, v.Set = holder, true
		}
	}
	r.variables = append(r.variables, v)
	return v.Name
}

func looksRandom(text string) bool {
	return slices.ContainsFunc(tokenLike.FindAllString(text, -1), func(word string) bool {
		digits := countDigits(word)
		return digits > 1 && digits < len(word) && !strings.Contains(word, "%") && strings.Count(word, "-")+strings.Count(word, "_") < 3
	})
}
