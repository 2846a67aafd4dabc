package expr

import (
	"maps"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// HCL's own evaluator, which Terraform uses, must give the same value, or fail too.
func TestAgreesWithHCL(t *testing.T) {
	functions := map[string]function.Function{
		"try": tryfunc.TryFunc, "can": tryfunc.CanFunc, "chomp": stdlib.ChompFunc, "trimspace": stdlib.TrimSpaceFunc,
		"join": stdlib.JoinFunc, "merge": stdlib.MergeFunc, "lookup": stdlib.LookupFunc, "coalesce": stdlib.CoalesceFunc,
		"jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc, "tostring": stdlib.MakeToFunc(cty.String),
	}
	maps.Copy(functions, library.Functions)
	for _, text := range []string{
		`1 + 2 * 3 - 4 / 8`, `7 % 3`, `-7 % 3`, `"2" + 3`, `-"2"`, `-0`, `"${-0}"`, `1 / 3`, `1 == "1"`, `1 == 1.0`, `"a" < "b"`, `"10" > "9"`,
		`[1] == [1]`, `{ a = 1 } == { a = 1 }`, `null == null`, `!"true"`, `"true" && false`, `1 && true`, `null + 1`,
		`true ? 1 : 2`, `"false" ? 1 : 2`, `null ? 1 : 2`, `1 ? 1 : 2`, `true ? null : 1`,
		`true ? [] : ["a"]`, `true ? "a" : [][0]`, `true ? 1 : null`,
		`"${1}"`, `"${true}${1}"`, `"${null}"`, `"a${null}"`, `"a${[1]}"`, `"$${a} %%{b} \u00e9\t"`, `" ${~ "a" ~} "`,
		`"%{ if 1 < 2 }a%{ else }b%{ endif }"`, `"%{ if false }a%{ endif }"`, `"%{ if true }${1}%{ endif }"`,
		`"%{ for i, v in ["a", "b"] }${i}=${v},%{ endfor }"`, `"%{ for v in [] }x%{ endfor }"`, `"%{ for v in [1] }${v}%{ endfor }"`,
		"<<-EOT\n    a\n      ${1}\n    %{ for v in [1, 2] ~}\n    ${v}\n    %{ endfor ~}\n    EOT\n", "<<EOT\n a\\n\nEOT\n", "<<EOT\nEOT\n",
		`[for k, v in { b = 1, a = 2 } : [k, v]]`, `[for k, v in toset(["b", "a"]) : [k, v]]`, `{ for v in [1, 2] : v => v }`, `{ for v in [1, 1] : v => v }`,
		`{ for v in [1, 2, 3] : v % 2 => v... }`, `[for v in null : v]`, `[for v in [1] : v if null]`, `[for v in [1] : v if "true"]`,
		`[for v in [[1], [2]] : [for v in v : v + 1]]`, `[for a in [1, 2] : [for b in [3] : a * b]]`, `{ for v in [null] : v => 1 }`,
		`[{ a = [1] }][*].a[0]`, `[{ a = [1] }].*.a[0]`, `{ a = 1 }[*].a`, `null[*]`, `"a"[*]`, `[{ a = [{ b = 1 }] }][*].a[*].b`, `toset(["a"])[*]`,
		`[1, 2]["1"]`, `[1, 2][1.0]`, `[1, 2][-1]`, `[1, 2][0.5]`, `[1, 2].0`, `[1, 2][4 / 4]`, `{ 1 = "a" }[1]`, `{ "" = 1 }[null]`, `{ "" = 1 }[[]]`,
		`{ (upper("a")) = 1, "b c" : 2, true = 3, null = 4 }`,
		`join("-", [1, true, "a"])`, `join("-", ["a"], ["b"])`, `join("-", [null])`, `join("-", toset(["b", "a"]))`, `join("-", [])`,
		`merge({ a = 1 }, null, { a = 2, b = [] })`, `merge([{ a = 1 }, { b = 2 }]...)`, `merge()`, `lookup({ a = 1 }, "b", 2)`, `lookup({ a = null }, "a", 2)`,
		`coalesce(null, 0)`, `coalesce(null, false)`, `tostring(1)`, `tostring(null)`, `tostring([])`, `tonumber("1e3")`, `tobool("no")`,
		`tolist([1, "a"])`, `tomap({ a = 1, b = "x" })`, `chomp("a\r\n\n")`, `trimspace("\u2003 a\u00a0\n")`, `trimspace(1)`,
		`format("%5.2f|%-4s|%q|%t|%%|%v", 1, "a", "b", true, [1])`, `format("%[2]s%[1]s%s", "a", "b")`, `format("%s")`, `format("%d", 1.5)`, `format("%v", null)`,
		`jsonencode({ a = [1, "é", null] })`, `jsondecode("[1, {\"a\": true}]")`, `jsondecode("{")`, `try([][0], {}.a, 3)`, `try([][0])`, `can(1 / "a")`,
		`concat([1], ["a"])`, `flatten([[1], [], [[2]]])`, `contains(["a"], "a")`, `zipmap(["a"], [1])`, `element([1, 2], 3)`, `keys(merge({ b = 1 }, { a = 1 }))`,
	} {
		x, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatalf("%s: %v", text, diags)
		}
		want, diags := x.Value(&hcl.EvalContext{Functions: functions})
		env := Env{Source: func(at hcl.Range) string { return string(at.SliceBytes([]byte(text))) }}
		got, err := env.Compile(x, Each{})(Frame{})
		switch {
		case diags.HasErrors() != (err != nil):
			t.Errorf("%s fails with %v, and in HCL with %v", text, err, diags)
		case err == nil && asJSON(t, got.Cty()) != asJSON(t, want):
			t.Errorf("%s is %s, and in HCL %s", text, asJSON(t, got.Cty()), asJSON(t, want))
		}
	}
}

func asJSON(t *testing.T, v cty.Value) string {
	t.Helper()
	text, err := ctyjson.Marshal(v, v.Type())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
