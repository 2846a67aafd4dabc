package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// This file finds the control columns that requests send as credentials. A
// control table often holds each tenant's key, under any name.

// eachNamed calls found for each member of v, at any depth and in every branch of its conditionals.
func eachNamed(v expr.Value, found func(name string, item expr.Value)) {
	for _, variant := range v.Variants() {
		for i, item := range variant.Items() {
			if variant.IsObject() {
				found(variant.Keys()[i], item)
			}
			eachNamed(item, found)
		}
		for _, piece := range variant.Pieces() {
			if piece.Encodes != nil {
				eachNamed(*piece.Encodes, found)
			}
		}
	}
}

// noteSentColumns remembers under which names r sends control columns.
func (c *Control) noteSentColumns(r *request) {
	eachNamed(r.headers.preview, func(name string, item expr.Value) {
		suspicion := secret.Judge(name)
		if suspicion >= secret.Likely { // a query parameter named token may be a filter; a header never is
			suspicion = secret.Certain
		} else if suspicion == secret.Faint {
			suspicion = secret.Likely
		}
		c.noteSent(item.Columns(), suspicion)
	})
	for _, p := range []part{r.query, r.body} {
		eachNamed(p.preview, func(name string, item expr.Value) {
			if !item.IsObject() {
				c.noteSent(item.Columns(), judgeParameter(name))
			}
		})
	}
	for _, variant := range r.url.preview.Variants() {
		c.noteSentInText(variant.Pieces(), secret.InURL)
	}
	for _, variant := range r.body.preview.Variants() {
		c.noteSentInText(variant.Pieces(), inBody)
	}
}

// judgeParameter takes a bare "key", unlike project_key, for a likely credential.
func judgeParameter(name string) secret.Suspicion {
	if strings.EqualFold(name, "key") {
		return secret.Likely
	}
	return secret.Judge(name)
}

// bodyFields match a name and its value in a body that is written as text: an
// XML element, and a JSON member, XML attribute or form field.
var bodyFields = []*lazy.Pattern{
	lazy.Regexp(`<([\w:.-]+)(?:\s[^<>]*[^<>/])?>\s*(?:<!\[CDATA\[)?([^<]*)`),
	lazy.Regexp(`([\w.-]+)[\]"]?\s*[:=]\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s&;,<>"{\[][^\s&;,<>"]*)`),
}

func inBody(text string, found func(name, value string)) {
	for _, field := range bodyFields {
		for _, match := range field.FindAllStringSubmatch(text, -1) {
			found(match[1], match[2])
		}
	}
}

// noteSentInText goes by the names that eachField finds in the text of pieces.
func (c *Control) noteSentInText(pieces []expr.Value, eachField func(string, func(name, value string))) {
	placeholder := func(i int) string { return fmt.Sprintf("${%d}", i) }
	var text strings.Builder
	for i, piece := range pieces {
		if !piece.Known() {
			piece.Text = placeholder(i)
		}
		text.WriteString(piece.Text)
	}
	eachField(text.String(), func(name, value string) {
		var columns []string
		for i, piece := range pieces {
			if strings.Contains(value, placeholder(i)) {
				columns = append(columns, piece.Columns()...)
			}
		}
		c.noteSent(columns, judgeParameter(name))
	})
}

// noteSent takes columns that make up one value. Of several, as in
// "user:password", none is certain to be the credential.
func (c *Control) noteSent(columns []string, suspicion secret.Suspicion) {
	if len(columns) > 1 {
		suspicion = min(suspicion, secret.Strong)
	}
	if c.sentAs == nil {
		c.sentAs = map[string]secret.Suspicion{}
	}
	for _, column := range columns {
		c.sentAs[column] = max(c.sentAs[column], suspicion)
	}
}

// SendsAsCredential reports whether a column is a credential, or a part of one.
func (c *Control) SendsAsCredential(column string) bool {
	return c.sentAs[strings.ToLower(column)] >= secret.Strong
}

// Conceal tells secrets of the credentials in control rows.
func (c *Control) Conceal(rows [][]providers.Field, secrets *secret.Set) {
	called := map[string]secret.Suspicion{}
	for _, row := range rows {
		for _, field := range row {
			if _, judged := called[field.Name]; !judged {
				called[field.Name] = secret.Judge(field.Name)
			}
			conceal(strings.TrimSpace(field.Value.Text), called[field.Name], c.sentAs[strings.ToLower(field.Name)], secrets)
		}
	}
}

// concealSent is Conceal for the fields of for_each that are sent as credentials.
func (c *Control) concealSent(secrets *secret.Set) {
	for _, row := range c.Rows {
		sent := slices.DeleteFunc(slices.Clone(row), func(field providers.Field) bool { return !c.SendsAsCredential(field.Name) })
		c.Conceal([][]providers.Field{sent}, secrets)
	}
}

// conceal judges a control value by what its column is called, and by the name it is sent under.
func conceal(value string, called, sentAs secret.Suspicion, secrets *secret.Set) {
	if isHTTP(value) {
		secrets.AddURL(value)
	}
	switch {
	case max(called, sentAs) == secret.Harmless || secret.IsCommonplace(value):
	case sentAs == secret.Certain:
		secrets.AddCredential(value)
		secrets.AddSent("Authorization", value, false) // it may begin with its scheme
	case sentAs == secret.Strong && called >= secret.Faint, sentAs >= secret.Faint && called == secret.Certain:
		secrets.AddCredential(value)
	case called == secret.Certain:
		secrets.Add(value)
	case max(called, sentAs) >= secret.Likely, sentAs == secret.Faint && len(secret.MachineMade(value)) > 0:
		secrets.AddGuess(value)
	}
}
