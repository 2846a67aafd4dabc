package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/curl"
	"github.com/decant/decant/internal/sending"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// passingHeaders belong to one connection, one browser or its cache, or ask for only a part.
var passingHeaders = vocabularyOf("acceptencoding authority cachecontrol connection contentlength dnt host ifmodifiedsince ifnonematch " +
	"postmantoken pragma priority range te traceparent tracestate upgradeinsecurerequests")

// curlCommand is api for the request of a curl command.
func (d *discovery) curlCommand(ctx context.Context) (*Reading, error) {
	c := d.opts.Curl
	method := strings.ToUpper(cmp.Or(c.Header("X-HTTP-Method-Override"), c.Header("X-HTTP-Method"), c.Method))
	for _, method := range []string{c.Method, method} {
		if method != http.MethodGet && method != http.MethodPost {
			return nil, fmt.Errorf("the curl command sends %.10s, and discover sends only GET, or POST with -allow-send", method)
		}
	}
	if (c.Method != http.MethodGet || method != http.MethodGet) && !d.opts.AllowSend {
		return nil, fmt.Errorf("the curl command sends POST, once for each page and each guess at paging, %w", sending.ErrMayChangeAPI)
	}
	d.Warnings = append(d.Warnings, c.Warnings...)
	var headers []providers.Param
	var leftOut []string
	for _, h := range c.Headers {
		isReplaced := slices.ContainsFunc(d.opts.Headers, func(other providers.Param) bool { return strings.EqualFold(other.Name, h.Name) })
		switch name := strings.ToLower(h.Name); {
		case isReplaced, name == "authorization" && d.opts.TokenEnv+d.opts.Auth != "":
		case name == "host" && !strings.EqualFold(h.Value, c.URL.Host):
			return nil, errors.New("the curl command's Host header is not the server of its URL; declare the source, and run decant discover source.NAME")
		case passingHeaders.names(name), strings.HasPrefix(name, "sec-"):
			leftOut = append(leftOut, h.Name)
		case name == "referer": // the rest of a page's address may hold a secret
			if page, err := url.Parse(h.Value); err == nil && page.Host != "" {
				headers = append(headers, providers.Param{Name: h.Name, Value: page.Scheme + "://" + page.Host + "/"})
			}
		default:
			headers = append(headers, h)
		}
	}
	if len(leftOut) > 0 {
		d.Notes = append(d.Notes, "These headers are left out, as a load has no use for them: "+strings.Join(leftOut, ", ")+".")
	}
	if c.Header("Cookie") != "" {
		d.warnInDraft(`the request has cookies, which may expire; an auth "login" block would get new ones`, nil)
	}
	// The first secret becomes the auth block.
	headers = append(headers, d.opts.Headers...)
	slices.SortStableFunc(headers, func(a, b providers.Param) int { return cmp.Compare(secret.Judge(b.Name), secret.Judge(a.Name)) })
	d.opts.Headers = headers
	return d.api(ctx)
}

// takeCommand gives r what a curl command has beyond a URL and headers.
func (d *discovery) takeCommand(r *request, c *curl.Command) error {
	if c.Scheme != "" {
		r.auth.Kind, r.draft.Auth.Kind = c.Scheme, c.Scheme
	}
	// An API may repeat one cookie, or the password within a Basic header.
	cookies, _ := http.ParseCookie(c.Header("Cookie"))
	for _, cookie := range cookies {
		if len(cookie.Value) >= unmistakable {
			r.secrets = append(r.secrets, cookie.Value)
		}
	}
	if _, password, ok := (&http.Request{Header: http.Header{"Authorization": {c.Header("Authorization")}}}).BasicAuth(); ok {
		r.secrets = append(r.secrets, password)
	}
	// Nobody has read through a pasted command, so whatever looks like a key is taken for one.
	r.url.RawQuery = withoutParams(r.url.RawQuery, func(name, value string) bool {
		isKey := isGenerated(value) && !tokenWords.ends(name)
		if isKey {
			r.query = append(r.query, providers.Param{Name: name, Value: value})
			r.draft.Query = append(r.draft.Query, config.DraftParam{Name: name, Env: r.secret(name, "the "+name+" parameter", value)})
		}
		return isKey
	})
	if c.Method != http.MethodGet {
		r.draft.More.Method = c.Method
	}
	if c.Body == "" {
		return nil
	}
	body, err := readBody(c.Body, c.Header("Content-Type"))
	if err != nil {
		return err
	}
	if removed := body.rewind(); removed != "" {
		d.Notes = append(d.Notes, "The body's "+removed+" is left out, so that the listing begins at its start.")
	}
	r.body, r.draft.More.Body = body, new(body.Body)
	r.draft.More.Body.Value = r.withVariables(body.Value, "body", false)
	if len(r.variables) > mostVariables {
		return fmt.Errorf("the curl command has more than %d values that look like secrets; declare the source, and run decant discover source.NAME", mostVariables)
	}
	return nil
}

// isGenerated reports whether a value is one word that looks like a key, and is no plain id.
func isGenerated(value string) bool {
	return looksRandom(value) && !isGUID(value) && !wordsAndNumber.MatchString(value) && !strings.ContainsAny(value, " \n")
}
