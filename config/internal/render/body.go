package render

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

var escaped = lazy.Regexp(`(?i)json|xml|urlencoded`)

// Body renders a body of the kind "json", "form", "xml" or "text". Text is
// escaped as its content type says. What is not yet known gives no body.
func Body(kind, contentType string, v expr.Value) ([]byte, error) {
	switch {
	case kind == "form":
		fields, err := Params(v)
		pairs := make([]string, len(fields))
		for i, field := range fields {
			pairs[i] = url.QueryEscape(field.Name) + "=" + url.QueryEscape(field.Value)
		}
		return []byte(strings.Join(pairs, "&")), err
	case kind == "json" && v.Kind == schema.Nested:
		return v.AppendJSON(nil), nil
	case v.Origin == expr.Blended && (kind != "text" || escaped.MatchString(contentType)):
		return nil, errors.New(`a function puts data into this body where it cannot be escaped; write the body as a template, such as "<id>${each.id}</id>", or wrap it in raw() to send it as it is`)
	case !v.Known():
		return nil, nil
	case !v.IsPlain():
		return nil, fmt.Errorf("a body of kind %s cannot be %s", kind, v.Describe())
	}
	body := []byte(v.Text)
	var err error
	contentType = strings.ToLower(contentType)
	switch {
	case len(v.Pieces()) == 1: // a whole document, as from a control row
	case kind == "json" || kind == "text" && strings.Contains(contentType, "json"):
		body = jsonTemplate(v.Pieces())
	case kind == "xml" || strings.Contains(contentType, "xml"):
		body, err = xmlTemplate(v.Pieces())
	case strings.Contains(contentType, "urlencoded"):
		body = []byte(escapeData(v, url.QueryEscape))
	}
	if kind == "json" && !json.Valid(body) {
		return nil, errors.New(`the text is not valid JSON; write the body as an object, such as json = { name = "value" }`)
	}
	return body, err
}

// jsonTemplate escapes data inside a string, and makes it one value outside.
func jsonTemplate(pieces []expr.Value) []byte {
	var body []byte
	inString, afterBackslash := false, false
	for _, piece := range pieces {
		switch {
		case isData(piece) && inString:
			quoted := expr.String(piece.Text).AppendJSON(nil)
			body = append(body, quoted[1:len(quoted)-1]...)
		case isData(piece) && !piece.IsJSON:
			body = piece.AppendJSON(body)
		default:
			body = append(body, piece.Text...)
			for _, c := range []byte(piece.Text) {
				inString, afterBackslash = inString != (c == '"' && !afterBackslash), c == '\\' && !afterBackslash
			}
		}
	}
	return body
}

func xmlTemplate(pieces []expr.Value) ([]byte, error) {
	var body bytes.Buffer
	inCDATA := false
	for _, piece := range pieces {
		switch {
		case !isData(piece):
			body.WriteString(piece.Text)
			if opens, closes := strings.LastIndex(piece.Text, "<![CDATA["), strings.LastIndex(piece.Text, "]]>"); opens != closes {
				inCDATA = opens > closes
			}
		case strings.ContainsFunc(piece.Text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }):
			return nil, fmt.Errorf("%s holds a control character, which XML cannot carry", piece.Shown())
		case inCDATA:
			// Any > could complete an end marker begun by an earlier piece.
			body.WriteString(strings.ReplaceAll(piece.Text, ">", "]]><![CDATA[>"))
		default:
			xml.Escape(&body, []byte(piece.Text))
		}
	}
	return body.Bytes(), nil
}
