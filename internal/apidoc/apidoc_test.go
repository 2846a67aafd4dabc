package apidoc

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/propertytest"
)

func TestMain(m *testing.M) { propertytest.Main(m, 500) }

func mustParse(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func names(s *Schema) string {
	return strings.Join(each.Map(s.Properties(), func(p Property) string { return p.Name }), " ")
}

func TestWhatIsNoUsableDocumentSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                            "neither",
		"<html><p>Swagger UI":                         "neither",
		`{"value": [{"name": "Orders"}]}`:             "neither",
		`{"swagger": "1.2", "apis": []}`:              "neither",
		`{"$Version": "4.01"}`:                        "$format=xml",
		"{\"openapi\": \"3.0.0\",\n\"paths\"":         "not valid JSON, near line 2",
		"openapi: 3.0.0\npaths:\n\t/a: {}":            "not valid YAML",
		"<edmx:Edmx><edmx:DataServices>":              "not valid XML",
		"openapi: 3.0.0\npaths: [1]":                  "nothing that a GET",
		"openapi: 3.0.0\npaths: {/a: {$ref: a.yaml}}": `such as "a.yaml"`,
		`{"a": ` + strings.Repeat("[", 100_000):       "not valid JSON",
		"a: " + strings.Repeat("[", 100_000):          "not valid YAML",
		strings.Repeat(" ", MostBytes+1):              "larger than 64 MiB",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("%.40q: got %.500v; want %q", text, err, want)
		}
	}
}

func TestCyclesAndAliasesEnd(t *testing.T) {
	text := "swagger: 2\nx0: &x0 [a, a]\n"
	for i := 1; i < 100; i++ { // 2^100 values, if aliases were copied
		text += fmt.Sprintf("x%d: &x%d [*x%d, *x%[3]d]\n", i, i, i-1)
	}
	d := mustParse(t, text+`
shared: &shared {id: {type: integer}, name: {type: integer}}
itself: &itself {<<: *itself, again: *itself}
definitions:
  Loop: {$ref: "#/definitions/Loop"}
  Nest: {type: array, items: {$ref: "#/definitions/Nest"}}
  a/b:
    allOf: [{$ref: "#/definitions/a~1b"}, {properties: {parent: {$ref: "#/definitions/a~1b"}}}]
    properties: {name: {type: string}, <<: *shared, secret: {writeOnly: true}}
paths:
  /loop: {get: {responses: {200: {schema: {$ref: "#/definitions/Loop"}}}}}
  /nest: {get: {responses: {200: {schema: {$ref: "#/definitions/Nest"}}}}}
  /tree: {get: {parameters: *x99, responses: {200: {schema: {items: {$ref: "#/definitions/a~1b"}}}}}}
`)
	loop, nest, tree := d.Endpoints[0].Record, d.Endpoints[1].Record, d.Endpoints[2].Record
	if loop.Kind != Unknown || nest.Item() != nest || names(tree) != "name id parent" || tree.Property("parent") != tree || tree.Property("name").Kind != Text {
		t.Errorf("got %v, %v and %q", loop, nest, names(tree))
	}
}

func TestADocumentThatSharesTooMuchIsRefused(t *testing.T) {
	text := "openapi: 3.0.0\nx: &x [" + strings.Repeat("a,", 10_000) + "]\npaths:\n"
	for i := range 1000 {
		text += fmt.Sprintf("  /%d: {get: {parameters: *x}}\n", i)
	}
	if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "too often") {
		t.Errorf("got %v", err)
	}
}

func TestAPathStaysBelowTheServer(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"/", "//", "..", "%2e", "%2F", `\`, "@", "?", "#", ":", "{", "}", "{id}", "%", " ", "\n", "host.example", "$"})
	rapid.Check(t, func(t *rapid.T) {
		path, ok := escapePath(strings.Join(rapid.SliceOf(pieces).Draw(t, "path"), ""))
		if !ok {
			return
		}
		u, err := url.Parse("https://shop.example/v1" + Fill(path, func(int) string { return "7" }))
		if err != nil || u.Host != "shop.example" || u.RawQuery+u.Fragment != "" || !strings.HasPrefix(u.ResolveReference(&url.URL{}).Path, "/v1/") {
			t.Fatalf("%q gives %v, %v", path, u, err)
		}
	})
}

const forge = `
openapi: 3.0.0
x-repo: &repo {type: object, properties: {id: {type: integer}}}
x-list: &list {get: {responses: {200: {content: {application/json: {schema: {items: *repo}}}}}}}
paths:
  /user/repos: *list
  /orgs/{org}/repos: *list
  /repos/search: *list
  /repos/{owner}/{repo}: {get: {responses: {200: {content: {application/json: {schema: *repo}}}}}}
  /repos/{owner}/{repo}/issues: {get: {}}
  /repos/{owner}/{repo}/issues/pinned: {get: {}}
  /repos/{owner}/{repo}/issues/{index}: {get: {}}
  /repos/{owner}/{repo}/issues/{index}/comments: {get: {}}
`

func TestChoicesAndTheirLists(t *testing.T) {
	d := mustParse(t, forge)
	filled := func(choices []Choice) string {
		return strings.Join(each.Map(choices, func(c Choice) string { return c.Filled }), " ")
	}
	for term, want := range map[string]string{
		"PINNED":                    "/repos/{owner}/{repo}/issues/pinned",
		"/repos/{a}/{b}/issues/":    "/repos/{owner}/{repo}/issues",
		"/orgs/R&D 2/repos?page=2":  "/orgs/R&D%202/repos",
		"s/{owner}/{repo}/issues/{": "/repos/{owner}/{repo}/issues/{index} /repos/{owner}/{repo}/issues/{index}/comments",
	} {
		if got, err := d.Match([]string{term, term}); filled(got) != want {
			t.Errorf("%s: got %q, %v; want %q", term, filled(got), err, want)
		}
	}
	if got, _ := d.Match([]string{"/repos/a/b/issues/pinned"}); !slices.Equal(Parameters(got[0].Path), []string{"owner", "repo"}) {
		t.Errorf("pinned was taken for a value of %s", got[0].Path)
	}
	for term, want := range map[string]string{
		"/repos/{owner}/{repo}/issues":                  "/repos/search /orgs/{org}/repos /user/repos",
		"/repos/{owner}/{repo}/issues/{index}/comments": "/repos/{owner}/{repo}/issues",
		"/repos/a/b/issues/{index}/comments":            "/repos/a/b/issues",
		"/repos/a/{repo}/issues":                        "",
	} {
		choices, err := d.Match([]string{term})
		if err != nil {
			t.Fatal(err)
		}
		if got := filled(d.Lists(choices[0])); got != want {
			t.Errorf("%s: got %q; want %q", term, got, want)
		}
	}
}

func TestOData(t *testing.T) {
	d := mustParse(t, `<?xml version="1.0" encoding="windows-1252"?>
<edmx:Edmx Version="4.01" xmlns:edmx="x" xmlns:sap="y"><edmx:DataServices><Schema Namespace="N.S" Alias="a">
  <TypeDefinition Name="Code" UnderlyingType="Edm.String" MaxLength="4"/>
  <ComplexType Name="Place"><Property Name="Within" Type="Collection(a.Place)"/></ComplexType>
  <EntityType Name="Base" BaseType="a.Plan"><Key><PropertyRef Name="Year"/><PropertyRef Name="Code"/></Key>
    <Property Name="Year" Type="Edm.Int16"/><Property Name="Code" Type="N.S.Code"/></EntityType>
  <EntityType Name="Plan" BaseType="a.Base"><Property Name="Sum" Type="Edm.Decimal" Precision="9" Scale="variable"/>
    <Property Name="Scan" Type="Edm.Stream"/><Property Name="At" Type="a.Place"/>
    <NavigationProperty Name="Steps" Type="Collection(a.Base)" ContainsTarget="true"/></EntityType>
  <EntityContainer><EntitySet Name="Plans" EntityType="a.Plan"/><EntitySet Name="../admin" EntityType="a.Plan"/>
    <EntitySet Name="Hidden" EntityType="a.Plan" sap:addressable="false"/><EntitySet Name="Lost" EntityType="other.Type"/></EntityContainer>
</Schema></edmx:DataServices></edmx:Edmx>`)
	paths := each.Map(d.Endpoints, func(e *Endpoint) string { return e.Path })
	if want := []string{"/Plans", "/Plans(Year={Year},Code='{Code}')/Steps", "/Lost"}; !slices.Equal(paths, want) {
		t.Fatalf("got %q; want %q", paths, want)
	}
	plan := d.Endpoints[0].Record
	place := plan.Property("At")
	if names(plan) != "Year Code Sum At" || plan.Property("Code").Length != 4 || plan.Property("Sum").Precision != 0 || place.Property("Within").Item() != place {
		t.Errorf("got %q", names(plan))
	}
	if lists := d.Lists(d.Endpoints[1].Whole()); len(lists) != 1 || lists[0].Filled != "/Plans" {
		t.Errorf("got %v", lists)
	}
}
