package apidoc

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// edmx is the part of OData's CSDL that is the same in versions 2 to 4.
type edmx struct {
	Version string `xml:",attr"`
	Schemas []struct {
		Namespace string     `xml:",attr"`
		Alias     string     `xml:",attr"`
		Entities  []*edmType `xml:"EntityType"`
		Complex   []*edmType `xml:"ComplexType"`
		Enums     []*edmType `xml:"EnumType"`
		Defined   []*edmType `xml:"TypeDefinition"`
		Sets      []struct {
			Name        string `xml:",attr"`
			EntityType  string `xml:",attr"`
			Label       string `xml:"label,attr"`       // SAP's
			Addressable string `xml:"addressable,attr"` // SAP's
		} `xml:"EntityContainer>EntitySet"`
	} `xml:"DataServices>Schema"`
}

type edmType struct {
	edmProperty
	BaseType       string        `xml:",attr"`
	UnderlyingType string        `xml:",attr"`
	Key            []edmProperty `xml:"Key>PropertyRef"`
	Properties     []edmProperty `xml:"Property"`
	Navigations    []edmProperty `xml:"NavigationProperty"`

	schema *Schema
}

type edmProperty struct {
	Name           string `xml:",attr"`
	Type           string `xml:",attr"`
	MaxLength      string `xml:",attr"`
	Precision      string `xml:",attr"`
	Scale          string `xml:",attr"`
	ContainsTarget string `xml:",attr"`
}

type odata struct {
	*Document
	types map[string]*edmType // by qualified name
}

func parseOData(text string) (*Document, error) {
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimSpace(text)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var model edmx
	err := decoder.Decode(&model)
	switch {
	case !strings.Contains(text, "Edmx"):
		return nil, errUnknownStandard
	case err != nil:
		return nil, fmt.Errorf("it is not valid XML: %.200s", err.Error())
	}
	o := &odata{&Document{Standard: "OData 4", OData: 4, Servers: []*url.URL{{Path: "."}}}, map[string]*edmType{}}
	if !strings.HasPrefix(model.Version, "4") { // version 3 also answers in the way of 2
		o.Standard, o.OData = "OData 2", 2
	}
	for _, s := range model.Schemas {
		for _, t := range slices.Concat(s.Entities, s.Complex) {
			t.schema = &Schema{Kind: Object, properties: sync.OnceValue(func() []Property { return o.properties(t) })}
		}
		for _, t := range s.Enums {
			t.schema = &Schema{Kind: Text}
		}
		for _, t := range s.Defined {
			t.Type = t.UnderlyingType
			t.schema = primitive(t.edmProperty)
		}
		for _, t := range slices.Concat(s.Entities, s.Complex, s.Enums, s.Defined) {
			o.types[s.Namespace+"."+t.Name], o.types[s.Alias+"."+t.Name] = t, t
		}
	}
	for _, s := range model.Schemas {
		for _, set := range s.Sets {
			if set.Addressable != "false" && isIdentifier(set.Name) {
				e := o.addEndpoint(set.Name, "/"+url.PathEscape(set.Name), set.EntityType)
				e.Summary = set.Label
				o.addContained(e, o.types[set.EntityType])
			}
		}
		if len(o.Endpoints) >= mostSets {
			return nil, fmt.Errorf("it has %d entity sets or more; cut it down to those that you need", mostSets)
		}
	}
	return o.Document, nil
}

const mostSets = 100_000

// isIdentifier keeps a name from being more than one step of a path, or one operand of a query.
func isIdentifier(name string) bool {
	return name != "" && !strings.ContainsAny(name, `./\?#%&=,(){}'" `)
}

func (o *odata) addEndpoint(name, path, typeName string) *Endpoint {
	e := &Endpoint{Name: name, Path: path, IsList: true, Record: &Schema{}, Wrapper: []string{"value"}}
	if o.OData == 2 {
		e.Wrapper = []string{"d", "results"}
	}
	if t := o.types[typeName]; t != nil {
		e.Record = t.schema
	}
	const mostInKey = 32
	for _, t := range o.lineage(o.types[typeName]) {
		for _, part := range t.Key[:min(len(t.Key), mostInKey)] {
			if len(e.Key) < mostInKey && !slices.Contains(e.Key, part.Name) {
				e.Key = append(e.Key, part.Name)
			}
		}
	}
	if slices.ContainsFunc(e.Key, func(part string) bool { return !isIdentifier(part) }) {
		e.Key = nil
	}
	o.Endpoints = append(o.Endpoints, e)
	return e
}

// addContained adds the collections that have no entity set, and are reached only through their owners.
func (o *odata) addContained(set *Endpoint, of *edmType) {
	for _, t := range o.lineage(of) {
		for _, navigation := range t.Navigations {
			if len(set.Key) == 0 || len(o.Endpoints) >= mostSets {
				return
			}
			item, isList := collectionOf(navigation.Type)
			if navigation.ContainsTarget == "true" && isList && isIdentifier(navigation.Name) {
				o.addEndpoint(set.Name+"/"+navigation.Name, set.Path+keyPredicate(set)+"/"+url.PathEscape(navigation.Name), item)
			}
		}
	}
}

// keyPredicate is ({ID}), or (year={year},code='{code}').
func keyPredicate(set *Endpoint) string {
	var parts []string
	for _, name := range set.Key {
		part := "{" + name + "}"
		if set.Record.Property(name).Kind == Text {
			part = "'" + part + "'"
		}
		if len(set.Key) > 1 {
			part = url.PathEscape(name) + "=" + part
		}
		parts = append(parts, part)
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// lineage returns t after its base types.
func (o *odata) lineage(t *edmType) (types []*edmType) {
	for ; t != nil && len(types) < mostHops && !slices.Contains(types, t); t = o.types[t.BaseType] {
		types = append(types, t)
	}
	slices.Reverse(types)
	return types
}

func (o *odata) properties(of *edmType) (all []Property) {
	for _, t := range o.lineage(of) {
		for _, p := range t.Properties {
			if p.Type != "Edm.Stream" { // which no listing holds
				all = append(all, Property{p.Name, o.schemaOf(p)})
			}
		}
	}
	return all
}

func (o *odata) schemaOf(p edmProperty) *Schema {
	if item, isList := collectionOf(p.Type); isList {
		p.Type = item
		return &Schema{Kind: List, item: func() *Schema { return o.schemaOf(p) }}
	}
	if t := o.types[p.Type]; t != nil {
		return t.schema
	}
	return primitive(p)
}

func collectionOf(typeName string) (item string, isList bool) {
	item, isList = strings.CutPrefix(typeName, "Collection(")
	return strings.TrimSuffix(item, ")"), isList
}

func primitive(p edmProperty) *Schema {
	switch strings.TrimPrefix(p.Type, "Edm.") {
	case "String":
		length, _ := strconv.Atoi(p.MaxLength)
		return &Schema{Kind: Text, Length: max(0, length)}
	case "Duration", "Time": // written as PT13H20M
		return &Schema{Kind: Text}
	case "Boolean":
		return &Schema{Kind: Boolean}
	case "Byte", "SByte", "Int16", "Int32":
		return &Schema{Kind: Int32}
	case "Int64":
		return &Schema{Kind: Int64}
	case "Decimal":
		// A missing scale means 0, but services leave it out for any scale.
		precision, _ := strconv.Atoi(p.Precision)
		if scale, err := strconv.Atoi(p.Scale); err == nil && 0 <= scale && scale <= precision {
			return &Schema{Kind: Decimal, Precision: precision, Scale: scale}
		}
		return &Schema{Kind: Decimal}
	case "Single", "Double":
		return &Schema{Kind: Float}
	case "Guid":
		return &Schema{Kind: GUID}
	case "Date":
		return &Schema{Kind: Date}
	case "TimeOfDay":
		return &Schema{Kind: Time}
	case "DateTime":
		return &Schema{Kind: LocalTime}
	case "DateTimeOffset":
		return &Schema{Kind: Instant}
	}
	return &Schema{}
}
