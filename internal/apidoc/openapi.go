package apidoc

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/decant/decant/internal/each"
)

const (
	mostHops = 32 // from a $ref to a $ref
	// mostSteps bounds the parameters and properties that are read, as a small document can share
	// a long list of them between all its parts.
	mostSteps = 5 << 20
)

// openAPI reads versions 2 and 3 alike, as few of their differences concern a GET.
type openAPI struct {
	*Document
	root    *node
	schemas map[*node]*Schema
	unread  map[string]bool
	steps   int
}

func parseOpenAPI(text string) (*Document, error) {
	root, err := parseNodes(text)
	if err != nil {
		return nil, err
	}
	version, _, _ := strings.Cut(cmp.Or(root.get("openapi").text(), root.get("swagger").text()), ".")
	switch {
	case root.get("$Version") != nil:
		return nil, errors.New("it is OData's metadata in JSON, and decant reads it in XML; ask for $metadata?$format=xml")
	case version != "2" && version != "3":
		return nil, errUnknownStandard
	}
	o := &openAPI{
		Document: &Document{Standard: "OpenAPI " + version, Title: root.get("info").get("title").text()},
		root:     root, schemas: map[*node]*Schema{}, unread: map[string]bool{},
	}
	o.readServers()
	for path, item := range root.get("paths").members() {
		if !strings.HasPrefix(path, "x-") {
			o.readPath(path, o.resolve(item))
		}
		if o.steps > mostSteps {
			return nil, errors.New("its parts refer to one another too often to be read; cut it down to the paths that you need")
		}
	}
	return o.Document, nil
}

func (o *openAPI) readServers() {
	if o.root.get("swagger") != nil {
		scheme := "https"
		if schemes := each.Map(o.root.get("schemes").list(), (*node).text); slices.Equal(schemes, []string{"http"}) {
			scheme = "http"
		}
		server := &url.URL{Path: "/" + strings.TrimLeft(o.root.get("basePath").text(), "/")}
		if host := o.root.get("host").text(); host != "" {
			server.Scheme, server.Host = scheme, host
		}
		o.Servers = []*url.URL{server}
	}
	const mostServers = 100
	servers := o.root.get("servers").list()
	for _, server := range servers[:min(len(servers), mostServers)] {
		text := server.get("url").text()
		names := Parameters(text)
		if len(names) > mostServers {
			continue
		}
		text = Fill(text, func(i int) string { return server.get("variables").get(names[i]).get("default").text() })
		if u, err := url.Parse(text); err == nil {
			o.Servers = append(o.Servers, &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path})
		}
	}
	if len(o.Servers) == 0 {
		o.Servers = []*url.URL{{Path: "/"}}
	}
}

func (o *openAPI) readPath(path string, item *node) {
	get := item.get("get")
	escaped, isBelow := escapePath(path)
	if get == nil || !isBelow {
		return
	}
	body, isData := o.responseBody(get)
	if !isData {
		return
	}
	e := &Endpoint{Name: escaped, Path: escaped, Summary: cmp.Or(get.get("summary").text(), item.get("summary").text(), get.get("operationId").text())}
	e.findRecords(o.schema(body))
	seen := map[string]bool{}
	for _, p := range slices.Concat(get.get("parameters").list(), item.get("parameters").list()) {
		o.steps++
		p = o.resolve(p)
		if name := p.get("name").text(); p.get("in").text() == "query" && name != "" && !seen[name] {
			seen[name], e.Query = true, append(e.Query, o.parameter(p))
		}
	}
	o.Endpoints = append(o.Endpoints, e)
}

// responseBody returns the schema of a success, if there is one. isData is false when it is plainly a file, or nothing.
func (o *openAPI) responseBody(get *node) (body *node, isData bool) {
	responses := get.get("responses")
	response := o.resolve(cmp.Or(responses.get("200"), responses.get("2XX"), responses.get("206")))
	if response == nil && responses.get("204") != nil {
		return nil, false
	}
	body, isData = response.get("schema"), true
	for mediaType, content := range response.get("content").members() {
		o.steps++
		if strings.Contains(mediaType, "json") || mediaType == "*/*" {
			body, isData = content.get("schema"), true
			break
		}
		isData = strings.Contains(mediaType, "xml") || strings.Contains(mediaType, "csv")
	}
	kind := o.schema(body).Kind
	return body, isData && (kind == Unknown || kind == Object || kind == List) && o.resolve(body).get("type").text() != "file"
}

// findRecords takes an object for the wrapper of a list if it has just one, and is no record itself.
func (e *Endpoint) findRecords(response *Schema) {
	e.Record = response
	if response.Kind == List {
		e.Record, e.IsList = response.Item(), true
		return
	}
	const mostInWrapper = 16
	if len(response.Properties()) > mostInWrapper || response.Property("id").Kind != Unknown || strings.HasSuffix(e.Path, "}") {
		return
	}
	lists := slices.DeleteFunc(slices.Clone(response.Properties()), func(p Property) bool {
		isAside := slices.Contains([]string{"errors", "warnings", "links", "messages", "included"}, strings.ToLower(p.Name))
		return p.Kind != List || p.Item().Kind != Object || isAside
	})
	if len(lists) == 1 {
		e.Record, e.IsList, e.Wrapper = lists[0].Item(), true, []string{lists[0].Name}
	}
}

func (o *openAPI) parameter(p *node) Parameter {
	value := o.resolve(cmp.Or(p.get("schema"), p)) // version 2 has the type in the parameter itself
	o.steps += len(value.get("enum").list())
	return Parameter{
		Name: p.get("name").text(), Description: p.get("description").text(), Required: p.get("required").text() == "true",
		Kind: o.schema(value).Kind, Default: value.get("default").text(), Minimum: value.get("minimum").text(), Maximum: value.get("maximum").text(),
		Choices: each.Map(value.get("enum").list(), (*node).text),
	}
}

// resolve follows references within the document. It returns nil for any other.
func (o *openAPI) resolve(n *node) *node {
	for range mostHops {
		ref := n.get("$ref").text()
		if ref == "" {
			return n
		}
		n = o.lookUp(ref)
		if n == nil && !o.unread[ref] {
			o.unread[ref], o.Unread = true, append(o.Unread, ref)
		}
	}
	return nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (o *openAPI) lookUp(ref string) *node {
	pointer, isWithin := strings.CutPrefix(ref, "#/")
	if !isWithin {
		return nil
	}
	n := o.root
	for step := range strings.SplitSeq(pointer, "/") {
		if plain, err := url.PathUnescape(step); err == nil {
			step = plain
		}
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.list()) {
			n = n.list()[i]
		} else if n = n.get(pointerEscapes.Replace(step)); n == nil {
			return nil
		}
	}
	return n
}

// unwrap sees through an allOf, oneOf or anyOf that has only one schema apart from null.
func (o *openAPI) unwrap(n *node) *node {
	const mostChoices = 4
	for range mostHops {
		n = o.resolve(n)
		choices := cmp.Or(n.get("allOf"), n.get("oneOf"), n.get("anyOf")).list()
		if len(choices) > mostChoices || n.get("properties") != nil {
			return n
		}
		choices = slices.DeleteFunc(slices.Clone(choices), func(c *node) bool { return c == nil || c.get("type").text() == "null" })
		if len(choices) != 1 {
			return n
		}
		n = choices[0]
	}
	return nil
}

func (o *openAPI) schema(n *node) *Schema {
	n = o.unwrap(n)
	if known := o.schemas[n]; known != nil {
		return known
	}
	s := &Schema{Kind: kindOf(n)}
	o.schemas[n] = s
	switch s.Kind {
	case Text:
		length, _ := strconv.Atoi(n.get("maxLength").text())
		s.Length = max(0, length)
	case Decimal:
		s.IsFloat = slices.Contains([]string{"float", "double"}, strings.ToLower(n.get("format").text()))
	case List:
		s.item = func() *Schema { return o.schema(n.get("items")) }
	case Object:
		s.IsMap = cmp.Or(n.get("properties"), n.get("allOf")) == nil && kindOf(o.resolve(n.get("additionalProperties"))) != Unknown
		s.properties = sync.OnceValue(func() []Property { return o.properties(n) })
	}
	return s
}

// properties includes those of the schemas that n is made of.
func (o *openAPI) properties(n *node) (all []Property) {
	visited, named := map[*node]bool{}, map[string]bool{}
	for waiting := []*node{n}; len(waiting) > 0 && o.steps <= mostSteps; waiting = waiting[1:] {
		part := o.resolve(waiting[0])
		if visited[part] {
			continue
		}
		visited[part] = true
		waiting = append(waiting, part.get("allOf").list()...)
		o.steps += len(part.get("allOf").list())
		for name, property := range part.get("properties").members() {
			o.steps++
			if !named[name] && property.get("writeOnly").text() != "true" {
				named[name], all = true, append(all, Property{name, o.schema(property)})
			}
		}
	}
	return all
}

func kindOf(n *node) Kind {
	name := n.get("type").text()
	if names := slices.DeleteFunc(each.Map(n.get("type").list(), (*node).text), func(t string) bool { return t == "null" || t == "" }); len(names) == 1 {
		name = names[0]
	}
	name, format := strings.ToLower(name), strings.ToLower(n.get("format").text())
	switch {
	case name == "array", name == "" && n.get("items") != nil:
		return List
	case name == "object", name == "" && cmp.Or(n.get("properties"), n.get("allOf")) != nil:
		return Object
	case name == "boolean":
		return Boolean
	case name == "integer" && format == "int32":
		return Int32
	case name == "integer":
		return Int64
	case name == "number":
		return Decimal
	case name != "string":
		return Unknown
	case format == "date-time":
		return Instant
	case format == "date":
		return Date
	case format == "uuid":
		return GUID
	case format == "decimal":
		return Decimal
	}
	return Text
}
