package dbt

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/decant/decant/internal/lazy"
)

// text is a value that must reach dbt as it is. dbt reads it as YAML, and then renders it as a Jinja template.
type text string

var jinjaMarkup = lazy.Regexp(`\{[{%#]|[}%#]\}`)

// MarshalYAML always quotes: dbt reads YAML 1.1, in which no, 1_000 and 12:30 are not text.
func (t text) MarshalYAML() (any, error) {
	value := string(t)
	if jinjaMarkup.MatchString(value) {
		// A raw block would end at the text's own endraw. Jinja's strings have Go's escapes.
		value = "{{ " + strconv.Quote(value) + " }}"
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value}, nil
}
