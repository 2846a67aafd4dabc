package testrun

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/hcltext"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

// survivesHCL is false for text that HCL would refuse, or compose into other characters.
func survivesHCL(text string) bool { return utf8.ValidString(text) && norm.NFC.IsNormalString(text) }

var isPlainNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func hclRaw(value schema.Raw) string {
	switch {
	case value.IsNull():
		return "null"
	case value.Kind == schema.Bool, value.Kind == schema.Number && isPlainNumber.MatchString(value.Text):
		return value.Text
	}
	return hcltext.Quote(value.Text)
}

func hclValue(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "[" + strings.Join(each.Map(value.Array(), hclValue), ", ") + "]"
	case value.IsObject():
		text := "{\n"
		for name, member := range value.ForEach {
			text += hcltext.Key(name.Str) + " = " + hclValue(member) + "\n"
		}
		return text + "}"
	case value.Type == gjson.String:
		return hcltext.Quote(value.Str)
	}
	return value.Raw
}
