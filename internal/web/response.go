package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Conditions lists those that any value at their path or header can satisfy.
func Conditions(h *providers.HTTP) []format.Condition {
	return slices.Concat(h.RetryWhen, h.IgnoreWhen, h.FailWhen)
}

// Lookups lists the paths that are read from a source's own responses, beside
// its records. A streamed document has to keep their values.
func Lookups(h *providers.HTTP) []*format.Path {
	var paths []*format.Path
	for _, condition := range Conditions(h) {
		paths = append(paths, condition.Path)
	}
	if p := h.Pagination; p != nil {
		paths = append(paths, p.Path)
		if p.StopWhen != nil {
			paths = append(paths, p.StopWhen.Path)
		}
	}
	if h.Poll != nil && h.Poll.Request == nil {
		paths = append(paths, h.Poll.Until.Path)
	}
	return slices.DeleteFunc(paths, func(p *format.Path) bool { return p == nil })
}

// Reporter is how a kind of paginator or auth speaks to the user.
type Reporter interface {
	Observe(providers.Activity)
	// Warn masks the secrets in its message.
	Warn(layout string, args ...any)
	// Excerpt is the start of what a server sent, as one printable line without secrets.
	Excerpt(text []byte) string
}

// The grammar of RFC 8288: a target, then parameters whose quoted values may hold
// anything. The Go libraries for it split at commas and semicolons, even inside these.
var (
	linkValue = lazy.Regexp(`<([^>]*)>((?:[^,"<]|"(?:[^"\\]|\\.)*")*)`)
	linkParam = lazy.Regexp(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)`)
)

// NextLink finds rel="next" in a Link header, or takes a header that is just a URL.
func NextLink(header http.Header, name string) schema.Raw {
	for _, line := range header.Values(name) {
		if !strings.Contains(line, "<") {
			return schema.Raw{Kind: schema.Text, Text: line}
		}
		for _, link := range linkValue.FindAllStringSubmatch(line, -1) {
			for _, param := range linkParam.FindAllStringSubmatch(link[2], -1) {
				relations := strings.Fields(strings.ToLower(strings.Trim(param[2], `"' `)))
				if strings.EqualFold(param[1], "rel") && slices.Contains(relations, "next") {
					return schema.Raw{Kind: schema.Text, Text: link[1]}
				}
			}
		}
	}
	return schema.Raw{}
}

// StatusError is the failure of a request. Its status is 0 if no response came.
type StatusError interface {
	error
	Status() int
}
