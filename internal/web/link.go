package web

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/decant/decant/providers/schema"
)

// The grammar of RFC 8288: a target, then parameters whose quoted values may hold
// anything. The Go libraries for it split at commas and semicolons, even inside these.
var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:[^,"<]|"(?:[^"\\]|\\.)*")*)`)
	linkParam = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)`)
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
