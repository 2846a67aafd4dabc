// Package curl reads the request that a curl command would send. It runs nothing, expands
// nothing and opens no file, and its errors quote no value, as any may be a secret.
package curl

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
)

// MostBytes is the longest command that is read.
const MostBytes = 1 << 20

// Command is a request.
type Command struct {
	Method  string
	URL     *url.URL // with the user and password of -u
	Headers []providers.Param
	Body    string
	Scheme  string // "digest" or "ntlm", where the user and password are not sent as Basic
	// Warnings say what was passed over.
	Warnings []string
}

var (
	// A command may be copied with its prompt, the comments above it, or its Markdown fence.
	opening = lazy.Regexp("(?i)^(\\s|#.*\n|```.*\n)*(([$%>&]|(PS )?[A-Z]:\\\\[^>\n]*>)\\s*)*(curl(\\.exe)?)([\\s\\\\]|$)")
	closing = lazy.Regexp("\n```\\s*$")
	cmdlet  = lazy.Regexp(`(?im)^\s*(\$\w+ *= *)?(Invoke-(WebRequest|RestMethod)|iwr|irm)\s`)

	lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// curl takes a backslash before the characters of its URL patterns.
	globEscapes = strings.NewReplacer(`\[`, "[", `\]`, "]", `\{`, "{", `\}`, "}")
	placeholder = lazy.Regexp(`\{\{[\w$. -]+\}\}`)
)

// Is reports whether text is meant as a command, and is no URL or file.
func Is(text string) bool { return opening.MatchString(text) || cmdlet.MatchString(text) }

// Parse reads a command as bash, cmd or PowerShell would quote it.
func Parse(text string) (*Command, error) {
	text = closing.ReplaceAllString(lineEndings.Replace(text), "")
	start := opening.FindStringSubmatchIndex(text)
	switch {
	case len(text) > MostBytes:
		return nil, errors.New("the curl command is longer than 1 MB")
	case !utf8.ValidString(text):
		return nil, errors.New("the curl command is not in UTF-8; save it as that")
	case start == nil && cmdlet.MatchString(text):
		return nil, errors.New(`that is a PowerShell cmdlet, and discover reads curl commands; in the browser, choose "Copy as cURL"`)
	case start == nil:
		return nil, errors.New("that is no curl command, as it does not begin with curl")
	}
	const programGroup = 5
	words, rest, err := split(text[start[2*programGroup]:])
	if err != nil {
		return nil, err
	}
	p := &parser{words: words[1:]}
	for len(p.words) > 0 {
		if err := p.next(); err != nil {
			return nil, err
		}
	}
	if opening.MatchString(strings.TrimLeft(rest, ";& ")) {
		return nil, errSeveral
	} else if strings.Trim(rest, ";& \n") != "" {
		p.Warnings = append(p.Warnings, "what follows the curl command, such as a pipe, is left out")
	}
	return p.finish()
}

var errSeveral = errors.New("there are several curl commands, and discover takes one")

type parser struct {
	Command
	words []string // yet to be read

	urls, data, query []string
	user              *url.Userinfo
	implied           []providers.Param // headers that -H overrides
	dataInQuery       bool
}

func (p *parser) header(line string) error {
	name, value, hasColon := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(line, "@"):
		return errFile
	case !hasColon && strings.HasSuffix(line, ";"), hasColon && value == "", name == "" && hasColon: // empty, taken away, or of HTTP/2
	case !hasColon || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
		return errors.New("needs a name and a value on one line, as in 'Accept: application/json'")
	default:
		p.addHeader(name, value)
	}
	return nil
}

// addHeader joins the values of a header that is given twice.
func (p *parser) addHeader(name, value string) {
	switch i := index(p.Headers, name); {
	case i < 0:
		p.Headers = append(p.Headers, providers.Param{Name: name, Value: value})
	case p.Headers[i].Value == value:
	case strings.EqualFold(name, "Cookie"):
		p.Headers[i].Value += "; " + value
	default:
		p.Headers[i].Value += ", " + value
	}
}

func index(headers []providers.Param, name string) int {
	return slices.IndexFunc(headers, func(h providers.Param) bool { return strings.EqualFold(h.Name, name) })
}

// Header returns the value of a header, or "".
func (c *Command) Header(name string) string {
	if i := index(c.Headers, name); i >= 0 {
		return c.Headers[i].Value
	}
	return ""
}

func (p *parser) finish() (*Command, error) {
	switch {
	case len(p.urls) == 0:
		return nil, errors.New("the curl command has no URL; give the whole command as one argument, or - to read it from standard input")
	case slices.ContainsFunc(p.urls, opening.MatchString):
		return nil, errSeveral
	case len(p.urls) > 1:
		return nil, errors.New("the curl command has several URLs, or a value with spaces has lost its quotes. " +
			"A shell changes the quotes within an argument, so give - in its place, and the command on standard input")
	}
	for _, h := range p.implied {
		if index(p.Headers, h.Name) < 0 {
			p.Headers = append(p.Headers, h)
		}
	}
	if placeholder.MatchString(fmt.Sprint(p.urls, p.Headers)) {
		return nil, errors.New("the curl command has a placeholder between {{ and }}; write its value in its place")
	}
	if p.dataInQuery {
		p.query, p.data = append(p.data, p.query...), nil
	}
	p.Body = strings.Join(p.data, "&")
	if strings.Contains(p.Body, "\x00") || !utf8.ValidString(p.Body) {
		return nil, errors.New("the body of the curl command is not text, and decant sends only text")
	}
	if len(p.data) > 0 {
		p.Method = cmp.Or(p.Method, http.MethodPost)
	}
	p.Method = cmp.Or(p.Method, http.MethodGet)
	return &p.Command, p.readURL()
}

func (p *parser) readURL() (err error) {
	address := globEscapes.Replace(strings.TrimSpace(p.urls[0]))
	if !strings.Contains(strings.Split(address, "?")[0], "://") {
		// curl would take http://, and so send the credentials in the clear.
		return errors.New("the URL of the curl command must begin with https:// or http://")
	}
	p.URL, err = url.Parse(address)
	if err != nil || p.URL.Host == "" || p.URL.Scheme != "http" && p.URL.Scheme != "https" { // err would quote a password
		return errors.New("the URL of the curl command cannot be read; write it like https://host/path, with any /, ?, # or % in a password percent-encoded")
	}
	p.URL.RawQuery = strings.Trim(p.URL.RawQuery+"&"+strings.Join(p.query, "&"), "&")
	p.URL.User = cmp.Or(p.user, p.URL.User)
	if p.Header("Authorization") != "" { // curl lets the header win
		p.URL.User = nil
	}
	if p.Scheme != "" && (p.URL.User == nil || p.URL.User.Username() == "") {
		return fmt.Errorf("--%s needs -u USER:PASSWORD", p.Scheme)
	}
	return nil
}
