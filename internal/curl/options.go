package curl

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers"
)

// An option is some of curl's that mean the same here. Its error follows its name.
type option struct {
	names    string
	hasValue bool
	apply    func(p *parser, value string) error
}

const declareIt = ", and run decant discover source.NAME"

var errFile = errors.New("names a file, and discover opens none; write the content in its place")

var options = []option{
	{"--url", true, func(p *parser, v string) error { p.urls = append(p.urls, v); return nil }},
	{"-X --request", true, (*parser).method},
	{"-I --head", false, func(p *parser, _ string) error { return p.method("HEAD") }},
	{"-G --get", false, func(p *parser, _ string) error { p.dataInQuery = true; return nil }},
	{"-H --header", true, (*parser).header},
	{"-A --user-agent", true, func(p *parser, v string) error { return p.header("User-Agent: " + v) }},
	{"-e --referer", true, func(p *parser, v string) error { return p.header("Referer: " + strings.TrimSuffix(v, ";auto")) }},
	{"-b --cookie", true, (*parser).cookie},
	{"-u --user", true, (*parser).login},
	{"--oauth2-bearer", true, func(p *parser, v string) error { return p.header("Authorization: Bearer " + v) }},
	{"--digest", false, func(p *parser, _ string) error { p.Scheme = "digest"; return nil }},
	{"--ntlm", false, func(p *parser, _ string) error { p.Scheme = "ntlm"; return nil }},
	{"-d --data --data-ascii --data-binary", true, (*parser).plainData},
	{"--data-raw", true, func(p *parser, v string) error { p.data = append(p.data, v); return nil }},
	{"--data-urlencode", true, func(p *parser, v string) error { return appendEncoded(&p.data, v) }},
	{"--url-query", true, func(p *parser, v string) error { return appendEncoded(&p.query, v) }},
	{"--json", true, (*parser).json},
	{"-k --insecure", false, (*parser).insecure},

	// These change what curl prints or how it connects, and not the request.
	{"-s --silent -S --show-error -v --verbose -i --include --show-headers -f --fail --fail-with-body --fail-early -# --progress-bar --no-progress-meter " +
		"-L --location --location-trusted --post301 --post302 --post303 --compressed -g --globoff --path-as-is -O --remote-name -J --remote-header-name " +
		"-N --no-buffer -q --disable -0 --http1.0 --http1.1 --http2 --http2-prior-knowledge --http3 -4 --ipv4 -6 --ipv6 -1 --tlsv1 --tlsv1.2 --tlsv1.3 " +
		"--basic --ssl-no-revoke --no-keepalive --tcp-nodelay --retry-all-errors --retry-connrefused --create-dirs --%", false, pass},
	{"-o --output -D --dump-header -w --write-out -c --cookie-jar -m --max-time --connect-timeout --max-redirs --limit-rate " +
		"--retry --retry-delay --retry-max-time --trace --trace-ascii --stderr --proto --proto-redir", true, pass},

	{"-F --form --form-string", false, refuse("sends a multipart form, which decant does not; if the API takes a plain form, use -d")},
	{"-T --upload-file", false, refuse("uploads a file, and discover only reads")},
	{"-K --config -n --netrc --netrc-file --netrc-optional", false, refuse("reads a file, and discover opens none; write its options or its login into the command")},
	{"-x --proxy -U --proxy-user --socks5 --socks5-hostname --noproxy", false, refuse("is not supported; set HTTPS_PROXY or NO_PROXY in the environment instead")},
	{"--resolve --connect-to --unix-socket --abstract-unix-socket --request-target --interface", false, refuse("is not supported, as discover calls only the server in the URL")},
	{"--cacert --capath -E --cert --key --cert-type --pass", false, refuse("is not supported; declare the source with a tls block" + declareIt)},
	{"--aws-sigv4", false, refuse(`is not supported; declare the source with an auth "aws_sigv4" block` + declareIt)},
	{"--negotiate --anyauth", false, refuse("is not supported; name the way to sign in with --basic, --digest or --ntlm")},
	{"-: --next", false, refuse("begins another request, and discover takes one")},
}

func pass(*parser, string) error { return nil }

func refuse(reason string) func(*parser, string) error {
	return func(*parser, string) error { return errors.New(reason) }
}

// next reads a URL, or an option with its value.
func (p *parser) next() error {
	word := p.words[0]
	p.words = p.words[1:]
	if word == "--" {
		p.urls, p.words = append(p.urls, p.words...), nil
		return nil
	}
	if len(word) < 2 || word[0] != '-' {
		p.urls = append(p.urls, word)
		return nil
	}
	name, attached, hasEquals := strings.Cut(word, "=")
	isShort := word[1] != '-'
	if isShort {
		name, attached = word[:2], word[2:]
	}
	i := slices.IndexFunc(options, func(o option) bool { return slices.Contains(strings.Fields(o.names), name) })
	switch {
	case i < 0:
		return unknownOption(name)
	case !options[i].hasValue && isShort && attached != "": // as in -sSL
		p.words = slices.Insert(p.words, 0, "-"+attached)
	case !options[i].hasValue, attached != "", hasEquals:
	case len(p.words) == 0:
		return fmt.Errorf("curl's %s needs a value", name)
	default:
		attached, p.words = p.words[0], p.words[1:]
	}
	if err := options[i].apply(p, attached); err != nil {
		return fmt.Errorf("curl's %s %w", name, err)
	}
	return nil
}

var optionName = lazy.Regexp(`^(-[A-Za-z0-9]|--[a-z][a-z0-9.-]{1,28})$`)

func unknownOption(name string) error {
	if !optionName.MatchString(name) {
		return errors.New("the curl command has a word that begins with - and is no option; has a value lost its quotes?")
	}
	var known []string
	for _, o := range options {
		known = append(known, strings.Fields(o.names)...)
	}
	if nearest := suggest.Nearest(name, known); nearest != "" && len(name) > len("-x") {
		return fmt.Errorf("discover does not know curl's option %s. Did you mean %s?", name, nearest)
	}
	return fmt.Errorf("discover does not know curl's option %s; leave it out if the request does without it", name)
}

var methodName = lazy.Regexp(`^[A-Za-z]{3,10}$`)

func (p *parser) method(name string) error {
	if !methodName.MatchString(name) {
		return errors.New("needs a method, such as GET")
	}
	p.Method = strings.ToUpper(name)
	return nil
}

func (p *parser) cookie(pairs string) error {
	if pairs != "" && !strings.Contains(pairs, "=") {
		return errFile
	}
	return p.header("Cookie: " + pairs)
}

func (p *parser) login(pair string) error {
	user, password, hasColon := strings.Cut(pair, ":")
	if !hasColon {
		return errors.New("lacks the password, for which curl would ask; write USER:PASSWORD, or KEY: for a key without one")
	}
	p.user = url.UserPassword(user, password)
	return nil
}

func (p *parser) plainData(data string) error {
	if strings.HasPrefix(data, "@") {
		return errFile
	}
	p.data = append(p.data, data)
	return nil
}

func (p *parser) json(data string) error {
	p.implied = []providers.Param{{Name: "Content-Type", Value: "application/json"}, {Name: "Accept", Value: "application/json"}}
	if err := p.plainData(data); err != nil {
		return err
	}
	p.data = []string{strings.Join(p.data, "")} // its parts have no & between them
	return nil
}

// appendEncoded takes NAME=VALUE, =VALUE or VALUE, and encodes the value.
func appendEncoded(to *[]string, field string) error {
	name, value, hasName := strings.Cut(field, "=")
	switch {
	case !hasName && strings.Contains(field, "@"):
		return errFile
	case !hasName:
		name, value = "", field
	}
	*to = append(*to, strings.TrimPrefix(name+"=", "=")+url.QueryEscape(value))
	return nil
}

func (p *parser) insecure(string) error {
	p.Warnings = append(p.Warnings, "curl's --insecure is left out, as decant always checks certificates; a source's tls block can name a private authority")
	return nil
}
