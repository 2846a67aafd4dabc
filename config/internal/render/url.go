package render

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

var (
	// hostEnded matches the start of a URL whose host could be complete.
	hostEnded = lazy.Regexp(`//.*[^.:@-]$`)
	hostPart  = lazy.Regexp(`^[\pL\pN._-]*(:[0-9]+)?$`)
)

// isInHost reports whether start is that of a URL whose host may yet go on.
func isInHost(start string) bool {
	scheme, host, _ := strings.Cut(start, "/")
	host, hasHost := strings.CutPrefix(host, "/")
	return !strings.ContainsAny(scheme, "?#") && (host == "" || hasHost && !strings.ContainsAny(host, "/?#"))
}

// standInURL takes the place of an unknown start of a URL, so that the rest can be checked.
const standInURL = "https://unknown.invalid"

// URL returns the URL, and whether data chose its host. Unknown pieces are
// taken to be harmless, but for their origin.
func URL(v expr.Value) (text string, hostFromData bool, err error) {
	if v.Known() && v.Kind != schema.Text {
		return "", false, fmt.Errorf("the URL must be text, and is %s", v.Describe())
	}
	var encoded []int // where encoded data begins
	for _, piece := range v.Pieces() {
		part := piece.Text
		if !piece.Known() {
			part = "1"
			if piece.Origin <= expr.Verbatim {
				part = "1/" // a variable or raw() may well end the host
			}
		}
		switch atStart := strings.TrimSpace(text) == ""; {
		case atStart && piece.Origin == expr.Blended:
			return "", false, errors.New(`a function puts data into this URL where it cannot be percent-encoded; write the URL as a template, such as "https://example.com/items/${each.id}", or wrap it in raw() to send it as it is`)
		case atStart:
			if !piece.Known() {
				part = standInURL + "/"
			}
			text, part = "", strings.TrimLeft(part, " \t\r\n")
			hostFromData = piece.Origin != expr.Authored && part != ""
		case piece.Origin == expr.Authored:
		case piece.Origin == expr.Verbatim:
			beginsPath := !piece.Known() || part == "" || strings.ContainsAny(part[:1], "/?#")
			if isInHost(text) && (!beginsPath || !hostEnded.MatchString(text)) {
				hostFromData = true
			}
		case isInHost(text):
			hostFromData = true
			if !hostPart.MatchString(part) {
				return "", false, fmt.Errorf("%s would be part of the URL's host, and cannot be; put a / before it, or wrap a whole path in raw()", piece.Shown())
			}
		default:
			encoded = append(encoded, len(text))
			part = strings.ReplaceAll(url.QueryEscape(part), "+", "%20")
		}
		text += part
	}
	if err := checkSegments(text, encoded); err != nil {
		return "", false, err
	}
	text = strings.ReplaceAll(strings.TrimSpace(text), " ", "%20")
	return text, hostFromData, CheckURL(text)
}

// checkSegments refuses data that would address another resource. Encoding is
// no help: servers decode %2E before they resolve dots.
func checkSegments(text string, dataAt []int) error {
	path := text
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		path = text[:end]
	}
	for _, at := range dataAt {
		if at > len(path) {
			break
		}
		segment, _, _ := strings.Cut(path[strings.LastIndexByte(path[:at], '/')+1:], "/")
		if segment == "" || segment == "." || segment == ".." {
			return fmt.Errorf("the value %q cannot be a segment of the URL's path: the request would go to another resource. If that is meant, wrap it in raw()", segment)
		}
	}
	return nil
}

// CheckURL refuses all but an absolute HTTP URL, without repeating it.
func CheckURL(text string) error {
	parsed, err := url.Parse(text)
	switch {
	case err != nil:
		return errors.New("the URL is not valid; check its host and port, and write a literal % as %25")
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		return errors.New("the URL must begin with https:// or http://")
	case parsed.Hostname() == "":
		return errors.New("the URL has no host")
	}
	return nil
}
