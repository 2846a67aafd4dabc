package testrun

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers/secret"
)

const (
	redacted = "redacted"
	// shortestEcho is the shortest value that is looked for away from its name. A shorter one is there by chance.
	shortestEcho = 6
)

// redactor takes secrets out of a recording: those that the run knew, and those
// that only their names or shapes give away. An API may echo one before it names
// it, so everything goes through once to learn, and after settle again for good.
type redactor struct {
	secrets *secret.Set
	// placeholders has one of its own for each secret, so that keys and page tokens stay distinct.
	placeholders map[string]string
	issued       map[string]bool // the placeholders that no real value could be
	replacer     *strings.Replacer
	// wildcard is set for requests, whose secrets a test sends in another form.
	wildcard bool
}

func newRedactor(secrets *secret.Set) *redactor {
	return &redactor{secrets: secrets, placeholders: map[string]string{}, issued: map[string]bool{}, replacer: strings.NewReplacer()}
}

// forRequests returns a redactor that writes testfile.Any for every secret.
func (r *redactor) forRequests() *redactor {
	return &redactor{secrets: r.secrets, placeholders: r.placeholders, issued: r.issued, replacer: strings.NewReplacer(), wildcard: true}
}

// settle makes what has been learned count wherever it appears.
func (r *redactor) settle() {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(r.placeholders), longestFirst) {
		if len(value) >= shortestEcho && !secret.IsCommonplace(value) && !isWord.MatchString(value) {
			r.secrets.Add(value)
			pairs = append(pairs, value, r.placeholders[value])
		}
	}
	r.replacer = strings.NewReplacer(pairs...)
}

// placeholder learns of a secret. What takes its place fits the same type of column.
func (r *redactor) placeholder(value string) string {
	if r.issued[value] && !r.wildcard { // another rule has been here
		return value
	}
	if r.placeholders[value] == "" {
		n := len(r.placeholders) + 1
		r.placeholders[value] = fmt.Sprintf("%s-%d", redacted, n)
		if uuid.Validate(value) == nil {
			r.placeholders[value] = fmt.Sprintf("00000000-0000-4000-8000-%012d", n)
		} else if isDigits.MatchString(value) {
			r.placeholders[value] = strconv.Itoa(n)
		}
		r.issued[r.placeholders[value]] = !isDigits.MatchString(value)
	}
	if r.wildcard {
		return testfile.Any
	}
	return r.placeholders[value]
}

func (r *redactor) mask() string {
	if r.wildcard {
		return testfile.Any
	}
	return redacted
}

var (
	isDigits = lazy.Regexp(`^\d+$`)
	isWord   = lazy.Regexp(`^\pL{1,15}$`)
	// keyLike has no spaces, and a digit or more letters than a word has.
	keyLike = lazy.Regexp(`^(\S*\d\S*|\S{16,})$`)
)

// isSecret judges a value by the name that it stands under.
func isSecret(name, value string) bool {
	if value == "" || strings.Contains(value, testfile.Any) {
		return false
	}
	switch suspicion := secret.Judge(name); {
	case suspicion == secret.Certain:
		return value != "true" && value != "false"
	case secret.IsCommonplace(value):
		return false
	case suspicion == secret.Strong:
		return true
	case suspicion == secret.Likely:
		_, afterScheme, _ := strings.Cut(value, " ")
		isKey := len(value) >= 8 && keyLike.MatchString(value) && !strings.Contains(value, "://")
		return isKey || len(secret.MachineMade(afterScheme)) > 0
	case suspicion == secret.Faint:
		return len(secret.MachineMade(value)) > 0 && uuid.Validate(value) != nil
	}
	return false
}

// within is the name to judge a value by. In a group such as "credentials", whatever looks like a key is one.
func within(outer []string, name string) string {
	isGuarded := func(group string) bool { return secret.Judge(group) >= secret.Strong }
	if slices.ContainsFunc(outer, isGuarded) && secret.Judge(name) < secret.Likely {
		return "token"
	}
	return name
}

// named redacts a value that has a name: a header, a member, a column.
func (r *redactor) named(name, value string) string {
	if !isSecret(name, value) {
		return r.text(value)
	}
	if _, credential, hasScheme := strings.Cut(value, " "); hasScheme && keyLike.MatchString(credential) {
		r.placeholder(credential)
	}
	return r.placeholder(value)
}

// text redacts JSON token by token, so that it stays JSON, and anything else as it stands.
func (r *redactor) text(text string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(text, "\ufeff \t\r\n"), "\n")
	if strings.IndexAny(first, "{[") == 0 && (gjson.Valid(strings.TrimPrefix(text, "\ufeff")) || gjson.Valid(first)) {
		return r.json(text)
	}
	return r.plain(text)
}

var jsonToken = lazy.Regexp(`"(?:[^"\\]|\\.)*"(?:\s*:)?|-?\d[\d.eE+-]*|[\[\]{}]`)

func (r *redactor) json(text string) string {
	var name string    // of the member that is being read
	var outer []string // of those that hold it
	var label string   // the text before, in pairs such as {"name": "api_key", "value": "..."}
	return jsonToken.ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case token == "{" || token == "[":
			outer, label = append(outer, name), ""
			return token
		case token == "}" || token == "]":
			if last := len(outer) - 1; last >= 0 {
				name, outer = outer[last], outer[:last]
			}
			return token
		case strings.HasSuffix(token, ":"):
			name = gjson.Parse(token).Str
			if r.secrets.HoldsCredential(name) || r.replacer.Replace(name) != name {
				return jsonText(r.plain(name)) + ":"
			}
			return token
		}
		meaning := name
		if strings.EqualFold(name, "value") && len(outer) > 0 {
			meaning = cmp.Or(label, outer[len(outer)-1])
		}
		meaning = within(outer, meaning)
		if token[0] != '"' {
			return r.number(meaning, token)
		}
		value := gjson.Parse(token).Str
		if strings.EqualFold(name, "name") || strings.EqualFold(name, "key") {
			label = value
		}
		if clean := r.named(meaning, value); clean != value {
			return jsonText(clean)
		}
		return token
	})
}

func jsonText(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}

func (r *redactor) number(name, digits string) string {
	if !isSecret(name, digits) && r.secrets.Scrub(digits) != secret.Mask {
		return digits
	}
	placeholder := r.placeholder(digits)
	if isDigits.MatchString(placeholder) {
		return placeholder
	}
	return jsonText(placeholder)
}

// namedInText match a name, and as their second group its value.
var namedInText = []*lazy.Pattern{
	lazy.Regexp(`(?:^|;)\s*(\w+)\s*=\s*(\{(?:[^}\n]|\}\})*\}|[^;&="'<>\n]* [^;&="'<>\n]*);`), // in a connection string
	lazy.Regexp(`(?:^|[?&;#\s])([\w.%\[\]-]+)=([^&;#\s"'<>]+)`),                              // in a URL, form or cookie
	lazy.Regexp(`([\w:.-]+)["']?\s*[=:]\s*["']([^"'<>]+)`),                                   // an attribute, or a member of broken JSON
}

var (
	// shapedAsSecret matches a URL's password, a JSON Web Token and a private key.
	shapedAsSecret = lazy.Regexp(`://[^/\s:@"]*:([^/\s@"]+)@|\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]*PRIVATE KEY-----)`)
	encodedRun     = lazy.Regexp(`[\w+/-]{12,}={0,2}`)
	escapedRun     = lazy.Regexp(`(?:[\w.~+-]*(?:%[0-9A-Fa-f]{2}|&#\w+;))+[\w.~+-]*`)
)

func (r *redactor) plain(text string) string {
	if len(text) < 4 {
		return text
	}
	text = r.elements(text)
	for _, pattern := range namedInText {
		text = replaceGroups(pattern, text, func(groups []string) string { return r.written(groups[1], groups[2]) })
	}
	text = replaceGroups(shapedAsSecret, text, func(groups []string) string { return r.placeholder(groups[len(groups)-1]) })
	// In pieces, so that a placeholder is not taken for a secret, nor a mask in the data for decant's own.
	pieces := strings.Split(r.replacer.Replace(text), secret.Mask)
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(r.secrets.Scrub(piece), secret.Mask, r.mask())
	}
	text = strings.Join(pieces, secret.Mask)
	text = escapedRun.ReplaceAllStringFunc(text, func(run string) string {
		plain := unescape(html.UnescapeString(run))
		if strings.ContainsAny(plain, "%&") && plain == run || r.plain(plain) == plain {
			return run
		}
		return r.mask()
	})
	return encodedRun.ReplaceAllStringFunc(text, func(run string) string {
		if r.encodesSecret(run) {
			return r.mask()
		}
		return run
	})
}

// written redacts a named value that may be escaped for a URL or XML.
func (r *redactor) written(name, text string) string {
	value := html.UnescapeString(text)
	if !isSecret(name, value) {
		return text
	}
	r.placeholder(unescape(value))
	return r.placeholder(value)
}

// xmlTag matches a tag, with its slashes and name as groups, and the text after it.
var xmlTag = lazy.Regexp(`<(/?)([\w:.-]+)(?:\s[^<>]*?)?(/?)>\s*(?:<!\[CDATA\[((?s:.*?))\]\]>|((?:[^<]*[^<\s])?))`)

// deepestGroup is how many elements around a value are looked at. HTML leaves many open.
const deepestGroup = 8

// elements redacts the texts of XML elements.
func (r *redactor) elements(text string) string {
	var open []string
	return replaceGroups(xmlTag, text, func(groups []string) string {
		name, value := groups[2], groups[len(groups)-1]
		switch {
		case groups[1] != "":
			open = open[:max(len(open)-1, 0)]
		case groups[3] == "":
			outer := open[max(len(open)-deepestGroup, 0):]
			open = append(open, name)
			if value != "" {
				return r.written(within(outer, name), value)
			}
		}
		return value
	})
}

// replaceGroups replaces the last group that took part in each match. change is given the groups up to that one.
func replaceGroups(pattern *lazy.Pattern, text string, change func(groups []string) string) string {
	var changed strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for match[len(match)-1] < 0 {
			match = match[:len(match)-2]
		}
		var groups []string
		for at := range slices.Chunk(match, 2) {
			groups = append(groups, text[max(at[0], 0):max(at[1], 0)])
		}
		changed.WriteString(text[done:match[len(match)-2]] + change(groups))
		done = match[len(match)-1]
	}
	return changed.String() + text[done:]
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")

// encodesSecret reports whether a run of hexadecimal or Base64 holds a secret, wherever in it the encoding starts.
func (r *redactor) encodesSecret(run string) bool {
	holds := func(decoded []byte, _ error) bool { // what comes before an error is enough
		return r.secrets.Scrub(string(decoded)) != string(decoded)
	}
	for start := range 4 {
		if holds(base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(run[start:]))) || holds(hex.DecodeString(run[start:])) {
			return true
		}
	}
	return false
}

// shortestKeyInURL is longer than a version such as v2.0.
const shortestKeyInURL = 10

// learnKeysIn takes the parts of a sensitive URL that may be a key, as a webhook's or an export link's are.
func (r *redactor) learnKeysIn(address string) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return
	}
	parts := slices.Concat(slices.Collect(maps.Values(u.Query()))...)
	for _, part := range append(parts, strings.Split(u.Path, "/")...) {
		if len(part) >= shortestKeyInURL && keyLike.MatchString(part) && !secret.IsCommonplace(part) {
			r.placeholder(part)
		}
	}
}
