package discover

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

const formType = "application/x-www-form-urlencoded"

// A body is what a request sends, secrets included.
type body struct{ drafting.Body }

var formFields = lazy.Regexp(`^[^=&\n<{]+=[^&]*(&[^=&]+=[^&]*)*&?$`)

// readBody goes by the text where curl would call it a form, as APIs that take such a request do.
func readBody(text, contentType string) (*body, error) {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	isJSON := strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
	b := &body{drafting.Body{Kind: "text", Value: textNode("", text)}}
	switch parsed := tree.JSON(text); {
	case strings.HasPrefix(media, "multipart/"):
		return nil, errors.New("the curl command sends a multipart form, which decant does not")
	case strings.Contains(text, `\u0000`):
		return nil, errors.New("the body of the curl command holds U+0000, which a draft cannot")
	case json.Valid([]byte(text)) && parsed.Kind != tree.Scalar:
		if depthOf(text) > tree.MaxDepth {
			return nil, fmt.Errorf("the body of the curl command is nested more than %d deep", tree.MaxDepth)
		}
		b.Kind, b.Value = "json", unfold(parsed)
	case isJSON, media == "" && strings.HasPrefix(text, "{"):
		return nil, errors.New("the body of the curl command is no JSON object or array. If a shell has taken its quotes, give - in its place, and the command on standard input")
	case strings.Contains(media, "xml"), media == "" && strings.HasPrefix(text, "<"):
		b.Kind = "xml"
	case (media == "" || media == formType) && formFields.MatchString(text):
		b.Kind, b.Value = "form", readForm(text)
	case media == "":
		b.ContentType = formType
	}
	return b, nil
}

// depthOf measures valid JSON.
func depthOf(text string) (deepest int) {
	tokens, depth := json.NewDecoder(strings.NewReader(text)), 0
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

func textNode(name, text string) tree.Node {
	return tree.Node{Name: name, Value: schema.Raw{Kind: schema.Text, Text: text}}
}

// unfold gives JSON its Members. Of two with one name the last counts.
func unfold(n tree.Node) tree.Node {
	if n.Kind == tree.Scalar {
		return n
	}
	unfolded := tree.Node{Name: n.Name, Kind: n.Kind}
	at := map[string]int{}
	for child := range n.Children() {
		if i, repeats := at[child.Name]; repeats && n.Kind == tree.Object {
			unfolded.Members[i] = unfold(child)
			continue
		}
		at[child.Name] = len(unfolded.Members)
		unfolded.Members = append(unfolded.Members, unfold(child))
	}
	return unfolded
}

// readForm makes a list of the values of a field that repeats.
func readForm(text string) tree.Node {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil && !strings.Contains(plain, "\x00") {
			return plain
		}
		return text
	}
	form, at := tree.Node{Kind: tree.Object}, map[string]int{}
	for pair := range strings.SplitSeq(strings.TrimSuffix(text, "&"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		field := textNode(unescape(name), unescape(value))
		i, repeats := at[field.Name]
		switch {
		case !repeats:
			at[field.Name], form.Members = len(form.Members), append(form.Members, field)
		case form.Members[i].Kind == tree.Scalar:
			form.Members[i] = tree.Node{Name: field.Name, Kind: tree.Array, Members: []tree.Node{form.Members[i], field}}
		default:
			form.Members[i].Members = append(form.Members[i].Members, field)
		}
	}
	return form
}

var contentTypes = map[string]string{"json": "application/json", "form": formType, "xml": "application/xml; charset=utf-8", "text": "text/plain; charset=utf-8"}

func (b *body) contentType() string { return cmp.Or(b.ContentType, contentTypes[b.Kind]) }

// bytes are those that the draft will send.
func (b *body) bytes() []byte {
	switch b.Kind {
	case "json":
		return []byte(asJSON(b.Value))
	case "form":
		return []byte(asForm(b.Value))
	}
	return []byte(b.Value.Value.Text)
}

func asJSON(n tree.Node) string {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text) // a string always marshals
		return string(quoted)
	}
	switch {
	case n.Kind == tree.Array:
		return "[" + strings.Join(each.Map(n.Members, asJSON), ",") + "]"
	case n.Kind == tree.Object:
		return "{" + strings.Join(each.Map(n.Members, func(m tree.Node) string { return quote(m.Name) + ":" + asJSON(m) }), ",") + "}"
	case n.Value.Kind == schema.Text:
		return quote(n.Value.Text)
	}
	return cmp.Or(n.Value.Text, "null")
}

func asForm(n tree.Node) string {
	if n.Kind == tree.Scalar {
		return url.QueryEscape(n.Name) + "=" + url.QueryEscape(n.Value.Text)
	}
	return strings.Join(each.Map(n.Members, asForm), "&")
}

// withVariables returns n with its secrets marked as variables. All that lies inside a member such as credentials is one.
func (r *request) withVariables(n tree.Node, name string, inSecret bool) tree.Node {
	name = cmp.Or(n.Name, name)
	if n.Kind != tree.Scalar {
		inSecret = inSecret || secret.Judge(name) >= secret.Likely
		n.Members = each.Map(n.Members, func(m tree.Node) tree.Node { return r.withVariables(m, name, inSecret) })
		return n
	}
	switch text := n.Value.Text; {
	case text == "", n.Value.Kind == schema.Bool:
	case n.Value.Kind == schema.Number && len(text) < len("1234"): // such as max_tokens
	case inSecret, isSecretField(name, text), isGenerated(text) && tokenChars.MatchString(text):
		n.Value.Text = r.marked(name, text)
	case n.Value.Kind == schema.Text:
		n.Value.Text = r.markWithin(text)
	}
	return n
}

// mostVariables is more than anyone would set. A request with more is refused.
const mostVariables = 100

func (r *request) marked(name, value string) string {
	if len(r.variables) > mostVariables {
		return ""
	}
	return drafting.Variable(r.secret(name, "the body's "+name, value))
}

var (
	tokenChars = lazy.Regexp(`^[\w+/=.~-]+$`)
	pinWords   = vocabularyOf("pin otp passcode")
	// A name and its value within a text: as an XML element, in either quotes, or bare after an equals sign. Last, a long word.
	namedValue = lazy.Regexp(`<(?:[\w.-]+:)?([\w.-]+)(?:\s[^<>]*)?>(?:<!\[CDATA\[(.*?)\]\]>|([^<]+))</` +
		`|([\w.-]+)["']?\s*[:=]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')` +
		`|([\w.-]+)=([^\s&"',;<>]+)` +
		`|([\w+-]{20,}=*)`)
)

func isSecretField(name, value string) bool {
	suspicion := secret.Judge(name)
	return suspicion >= secret.Likely || pinWords.ends(name) || suspicion == secret.Faint && len(value) >= unmistakable && countDigits(value) > 0
}

// markWithin finds the secrets in XML, in a GraphQL query, or in JSON that is sent as a text.
func (r *request) markWithin(text string) string {
	var marked strings.Builder
	done := 0
	for _, match := range namedValue.FindAllStringSubmatchIndex(text, -1) {
		groups := slices.DeleteFunc(match[2:], func(at int) bool { return at < 0 })
		start, end := groups[len(groups)-2], groups[len(groups)-1]
		name, value := "key", text[start:end]
		if len(groups) > 2 {
			name = text[groups[0]:groups[1]]
		}
		switch {
		case strings.TrimSpace(value) == "":
			continue
		case len(groups) > 2 && isSecretField(name, value), isGenerated(value) && tokenChars.MatchString(value):
			value = r.marked(name, value)
		case len(groups) > 2: // the value may hold others in its turn
			value = r.markWithin(value)
		}
		marked.WriteString(text[done:start] + value)
		done = end
	}
	return marked.String() + text[done:]
}
