// Package apidoc reads what an OpenAPI or OData document says about the GET
// requests of its API. It opens no file and no connection.
package apidoc

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// MostBytes is the size of the largest document.
const MostBytes = 64 << 20

// Document is an API's description of itself.
type Document struct {
	Standard string // such as "OpenAPI 3" or "OData 4"
	OData    int    // the protocol's major version; 0 for OpenAPI
	Title    string
	// Servers are the base URLs that it names, which may be relative.
	Servers   []*url.URL
	Endpoints []*Endpoint
	Unread    []string // references that lead out of the document, or nowhere

	byPath map[string]*Endpoint // by outline
	lists  map[*Schema][]*Endpoint
}

// Endpoint is a GET request, or an entity set.
type Endpoint struct {
	Name    string // as it is listed and chosen
	Path    string // below the server, escaped, with each parameter as {name}
	Summary string
	Query   []Parameter

	Record *Schema // never nil
	IsList bool
	// Wrapper leads from the top of a response to its list.
	Wrapper []string
	// Key is the properties that OData declares to be the key.
	Key []string
}

// Parameter is a query parameter.
type Parameter struct {
	Name, Description string
	Required          bool
	Kind              Kind
	Default           string
	Minimum, Maximum  string
	Choices           []string
}

// Kind is a sort of value.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota
	Text
	Boolean
	Int32
	Int64
	Decimal
	Float
	GUID
	Date
	Time
	LocalTime // a date and time without a zone
	Instant
	Object
	List
)

func (k Kind) String() string {
	return [...]string{"anything", "text", "true or false", "a 32-bit integer", "an integer", "a decimal number", "a floating-point number",
		"a GUID", "a date", "a time of day", "a date and time", "a date and time", "an object", "a list"}[k]
}

// Schema describes a value. Schemas may contain themselves.
type Schema struct {
	Kind             Kind
	Length           int  // of a text; 0 if it is not stated
	Precision, Scale int  // of a decimal; both 0 unless both are stated
	IsFloat          bool // of a decimal: it is called a float or a double, which is said of money too
	IsMap            bool // of an object: the names of its members are data

	// What a schema contains is read on demand, as few of a large document's are needed.
	item       func() *Schema
	properties func() []Property
}

// Property is a member of an object.
type Property struct {
	Name string
	*Schema
}

// Item describes a list's items.
func (s *Schema) Item() *Schema {
	if s.item == nil {
		return &Schema{}
	}
	return s.item()
}

// Properties are an object's members, in the document's order.
func (s *Schema) Properties() []Property {
	if s.properties == nil {
		return nil
	}
	return s.properties()
}

// Property returns an Unknown schema for a name that s does not have.
func (s *Schema) Property(name string) *Schema {
	for _, p := range s.Properties() {
		if p.Name == name {
			return p.Schema
		}
	}
	return &Schema{}
}

var errUnknownStandard = errors.New("it is neither an OpenAPI document nor OData's $metadata; " +
	"those are often at /openapi.json, /swagger.json or /v3/api-docs, or at an OData service's address followed by /$metadata")

// Parse reads a document in any of the standards.
func Parse(text string) (*Document, error) {
	if len(text) > MostBytes {
		return nil, fmt.Errorf("it is larger than %d MiB, the most that decant reads", MostBytes>>20)
	}
	parse := parseOpenAPI
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		parse = parseOData
	}
	d, err := parse(text)
	if err != nil {
		return nil, err
	}
	if len(d.Endpoints) == 0 {
		return nil, errors.New("it describes nothing that a GET request could load" + d.unreadAdvice())
	}
	d.byPath, d.lists = map[string]*Endpoint{}, map[*Schema][]*Endpoint{}
	for _, e := range d.Endpoints {
		d.byPath[outline(e.Path)] = e
		if e.IsList && len(e.Record.Properties()) > 0 {
			d.lists[e.Record] = append(d.lists[e.Record], e)
		}
	}
	return d, nil
}

func (d *Document) unreadAdvice() string {
	if len(d.Unread) == 0 {
		return ""
	}
	return fmt.Sprintf("; decant follows no $ref that leaves the document, such as %.100q, so bundle it into one file", d.Unread[0])
}

// IsListedApart reports whether some endpoint lists records of this schema, other than as parts
// of those of owner, as /orders/{id}/lines does for /orders.
func (d *Document) IsListedApart(record *Schema, owner *Endpoint) bool {
	below := strings.TrimSuffix(outline(owner.Path), "/{}") + "/{}/"
	return slices.ContainsFunc(d.lists[record], func(list *Endpoint) bool { return !strings.HasPrefix(outline(list.Path), below) })
}

var placeholder = lazy.Regexp(`\{[^{}/]+\}`)

// outline is the same for paths that differ only in what they call their parameters.
func outline(path string) string {
	return strings.TrimSuffix(placeholder.ReplaceAllString(path, "{}"), "/")
}

// Parameters returns the names in a path's braces, in order.
func Parameters(path string) []string {
	names := placeholder.FindAllString(path, -1)
	for i, name := range names {
		names[i] = strings.Trim(name, "{}")
	}
	return names
}

// Fill replaces a path's parameters, each by what value returns for its position.
func Fill(path string, value func(position int) string) string {
	position := -1
	return placeholder.ReplaceAllStringFunc(path, func(string) string {
		position++
		return value(position)
	})
}

// escapePath keeps a document's path below the server, whatever is in it.
func escapePath(path string) (escaped string, ok bool) {
	path, _, _ = strings.Cut(path, "#")
	path, _, _ = strings.Cut(path, "?")
	names := placeholder.FindAllString(path, -1)
	for i, literal := range placeholder.Split(path, -1) {
		if plain, err := url.PathUnescape(literal); err == nil {
			literal = plain
		}
		if slices.Contains(strings.FieldsFunc(literal, func(r rune) bool { return r == '/' || r == '\\' }), "..") {
			return "", false
		}
		escaped += keepPunctuation.Replace((&url.URL{Path: literal}).EscapedPath())
		if i < len(names) {
			escaped += names[i]
		}
	}
	return "/" + strings.TrimLeft(escaped, "/"), true
}

var keepPunctuation = strings.NewReplacer("%28", "(", "%29", ")", "%27", "'")
