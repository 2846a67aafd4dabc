package dbt

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/decant/decant/internal/inventory"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// awkward texts mean something to YAML 1.1, to Jinja or to a terminal.
var awkward = []string{
	"no", "1_000", "12:30", "null", "~", "=", "2026-01-02", "a: b # c", "- x", "*a", "!!int 1", " padded ", `back\slash "and" 'quotes'`,
	"{{ 1 + 1 }}", "{% endraw %}{{ 7 }}", "{# gone #}", "}}", `{{ "\n" }} é 😀`, "{{ a }}\r\n\x1b\u202e\n", "[1]", "Größe 😀",
}

func awkwardTables() []inventory.Table {
	orders := inventory.Table{DatabaseLabel: "dw", Database: "Shop DW", Name: schema.Name{Schema: "{{ raw }}", Table: `My "Orders"`}, Description: "Two\nlines\u2028\n"}
	for _, text := range awkward {
		orders.Columns = append(orders.Columns, inventory.Column{Name: text, Type: "INT", Description: text})
	}
	return []inventory.Table{orders, {DatabaseLabel: "file", Name: schema.Name{Table: "select"}, Columns: orders.Columns[:1]}}
}

func write(t *testing.T, w Writer, tables []inventory.Table) string {
	t.Helper()
	content, err := w.Sources(tables)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestSourcesAreSortedQuotedAndWithoutSecrets(t *testing.T) {
	secrets := new(secret.Set)
	secrets.Add(`hunter"2`)
	id := []inventory.Column{{Name: "id", Type: "INT"}}
	got := write(t, Writer{Secrets: secrets, WithLabels: true}, []inventory.Table{
		{DatabaseLabel: "dw", Database: "shop", Name: schema.Name{Schema: "dbo", Table: "a_b"}, Columns: id, Description: "Uses {{ x }}"},
		{DatabaseLabel: "dw", Database: "shop", Name: schema.Name{Schema: "dbo", Table: `a"b`}, Columns: id},
		{DatabaseLabel: "crm", Database: `hunter"2`, Name: schema.Name{Schema: "dbo", Table: "no"}, Columns: id, Description: `It is hunter"2`},
	})
	want := `version: 2
sources:
  - name: "crm_dbo"
    schema: "dbo"
    loader: decant
    quoting: {database: true, schema: true, identifier: true}
    tables:
      - name: "no"
        description: "It is (sensitive)"
        columns:
          - name: "id"
            data_type: "INT"
            quote: true
  - name: "dw_dbo"
    database: "shop"
    schema: "dbo"
    loader: decant
    quoting: {database: true, schema: true, identifier: true}
    tables:
      - name: "a_b_2"
        identifier: "a\"\"b"
        columns:
          - name: "id"
            data_type: "INT"
            quote: true
      - name: "a_b"
        description: "{{ \"Uses {{ x }}\" }}"
        columns:
          - name: "id"
            data_type: "INT"
            quote: true
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSourcesFitThePublishedSchemas(t *testing.T) {
	checkout := os.Getenv("DECANT_TEST_DBT_JSONSCHEMA")
	if checkout == "" {
		t.Skip("NOT TESTED against dbt's JSON schemas: DECANT_TEST_DBT_JSONSCHEMA does not name a checkout of dbt-labs/dbt-jsonschema")
	}
	content := write(t, Writer{Secrets: new(secret.Set)}, awkwardTables())
	for _, name := range []string{"1.7/dbt_yml_files-1.7", "latest/dbt_yml_files-latest", "latest_fusion/dbt_yml_files-latest-fusion"} {
		compiler := jsonschema.NewCompiler()
		compiler.UseRegexpEngine(compileOrRefuse)
		published, err := compiler.Compile(filepath.Join(checkout, "schemas", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		validate := func(content string) error {
			var document any
			if err := yaml.Unmarshal([]byte(content), &document); err != nil {
				t.Fatal(err)
			}
			return published.Validate(document)
		}
		if err := validate(content); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if validate(strings.ReplaceAll(content, "data_type:", "datatype:")) == nil {
			t.Errorf("%s takes a misspelled property, so it checks nothing", name)
		}
	}
}

// compileOrRefuse has a pattern that Go cannot read, as of the names of metrics, match nothing.
func compileOrRefuse(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return regexp.Compile(`[^\s\S]`)
}

// readAsDBT takes a sources.yml through the steps of dbt's parser that need no adapter.
const readAsDBT = `
import json, sys
from dbt.adapters.base.relation import BaseRelation
from dbt.clients.jinja import get_rendered
from dbt.clients.yaml_helper import load_yaml_text
from dbt.contracts.graph.unparsed import UnparsedSourceDefinition
from dbt.parser.schema_renderer import SchemaYamlRenderer

data = SchemaYamlRenderer({}, "sources").render_data(load_yaml_text(sys.stdin.buffer.read().decode())["sources"][0])
UnparsedSourceDefinition.validate(data)
source = UnparsedSourceDefinition.from_dict(data)
table = source.tables[0]
json.dump({
    "Relation": BaseRelation.create(source.database, source.schema, table.identifier, quote_policy=source.quoting.to_dict(omit_none=True)).render(),
    "Description": get_rendered(table.description, {}),
    "Columns": [{"Name": c.name, "Type": c.data_type, "Description": get_rendered(c.description, {})} for c in table.columns],
}, sys.stdout)
`

func TestDBTReadsEveryTextBack(t *testing.T) {
	python := os.Getenv("DECANT_TEST_DBT_PYTHON")
	if python == "" {
		t.Skip("NOT TESTED against dbt: DECANT_TEST_DBT_PYTHON does not name a Python that has dbt-core")
	}
	tables := awkwardTables()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python, "-c", readAsDBT)
	cmd.Env = append(os.Environ(), "DO_NOT_TRACK=1")
	cmd.Stdin, cmd.Stderr = strings.NewReader(write(t, Writer{Secrets: new(secret.Set)}, tables)), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	type reading struct {
		Relation, Description string
		Columns               []inventory.Column
	}
	var got reading
	if err := json.Unmarshal(out, &got); err != nil {
		t.Fatal(err)
	}
	want := reading{`"Shop DW"."{{ raw }}"."My ""Orders"""`, tables[0].Description, tables[0].Columns}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
