// Package render puts values into URLs, headers, bodies and globs, escaping
// what came from data for the place where it lands.
package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/providers"
)

func isData(piece expr.Value) bool { return piece.Origin >= expr.Data }

func escapeData(v expr.Value, escape func(string) string) string {
	var text strings.Builder
	for _, piece := range v.Pieces() {
		if isData(piece) {
			piece.Text = escape(piece.Text)
		}
		text.WriteString(piece.Text)
	}
	return text.String()
}

// Params lists an object's members as written. A null is left out, and a list
// repeats its name.
func Params(v expr.Value) ([]providers.Param, error) {
	if v.Known() && !v.IsNull() && !v.IsObject() {
		return nil, fmt.Errorf(`an object such as { name = "value" } is needed, and this is %s`, v.Describe())
	}
	var params []providers.Param
	for i, name := range v.Keys() {
		values := v.Items()[i : i+1]
		if values[0].IsList() {
			values = values[0].Items()
		}
		for _, value := range values {
			switch {
			case value.IsPlain():
				params = append(params, providers.Param{Name: name, Value: value.Text})
			case !value.Known():
				params = append(params, providers.Param{Name: name})
			case !value.IsNull():
				return nil, fmt.Errorf("%q is %s; use jsonencode() to send it as JSON", name, value.Describe())
			}
		}
	}
	return params, nil
}

// Headers is Params for headers, which cannot hold line breaks.
func Headers(v expr.Value) ([]providers.Param, error) {
	headers, err := Params(v)
	for i, header := range headers {
		if err := CheckHeaderName(header.Name); err != nil {
			return nil, err
		}
		// A value read from a file often ends in a line break.
		headers[i].Value = strings.TrimSpace(header.Value)
		if !httpguts.ValidHeaderFieldValue(headers[i].Value) {
			return nil, fmt.Errorf("the value of the header %s holds a line break or another control character", header.Name)
		}
	}
	return headers, err
}

// CheckHeaderName refuses what HTTP does not allow as the name of a header.
func CheckHeaderName(name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q is not a header name, which has no spaces or colons", name)
	}
	return nil
}

// Glob returns a pattern in which data matches only itself.
func Glob(v expr.Value) (string, error) {
	if !v.Known() {
		return "", nil
	}
	if !v.IsPlain() {
		return "", fmt.Errorf("text is needed, and this is %s", v.Describe())
	}
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' }
	for _, piece := range v.Pieces()[1:] {
		if isData(piece) && slices.Contains(strings.FieldsFunc(piece.Text, isSeparator), "..") {
			return "", fmt.Errorf("%s would leave the folder that the path names; wrap the value in raw() to allow that", piece.Shown())
		}
	}
	pattern := escapeData(v, glob.Literal)
	if !doublestar.ValidatePathPattern(pattern) {
		return "", errors.New("this is not a valid glob; check its brackets and braces")
	}
	return pattern, nil
}
