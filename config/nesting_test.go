package config

import (
	"strings"
	"testing"
)

// deepExpressions spells each way to nest, n levels deep.
func deepExpressions(n int) map[string]string {
	around := func(open, inside, end string) string {
		return strings.Repeat(open, n) + inside + strings.Repeat(end, n)
	}
	return map[string]string{
		"parentheses":   around("(", "1", ")"),
		"lists":         around("[", "1", "]"),
		"objects":       around("{a=", "1", "}"),
		"calls":         around("abs(", "1", ")"),
		"templates":     around(`"a${`, "1", `}"`),
		"directives":    `"` + around("%{if true}", "a", "%{endif}") + `"`,
		"negations":     around("!", "true", ""),
		"minus signs":   around("-", "1", ""),
		"conditionals":  around("false ? 0 : ", "1", ""),
		"sums":          around("1 + ", "1", ""),
		"sums by lines": "{for k in [1] : k => " + around("1 +\n", "1", "") + "}",
		"splats":        around("", "[1]", "[*]"),
		"indexes":       "try(" + around("", "[1]", "[(0)]") + ", 1)",
		"jsondecode":    `jsondecode("` + around("[", "1", "]") + `")`,
		"yamldecode":    `yamldecode("` + around("[", "1", "]") + `")`,
		"YAML lists":    `yamldecode("` + around("- ", "1", "") + `")`,
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const limit = "more than 1000 levels deep"
	refused := func(name, text string, opts Options) {
		if _, diags := loadText(t, text, opts); !strings.Contains(spell(diags...), limit) {
			t.Errorf("%s: %.300s", name, spell(diags...))
		}
	}
	for name, x := range deepExpressions(1100) {
		refused(name, "locals { a = "+x+" }", Options{})
	}
	deep := strings.Repeat("(", 200_000) + "1" + strings.Repeat(")", 200_000)
	const variable = `variable "a" { type = any }`
	refused("local", "locals { a = "+deep+" }", Options{})
	refused("wrong closers", "locals { a = "+strings.Repeat("(]", 1100), Options{})
	refused("blocks", strings.Repeat("a {\n", 1100), Options{})
	refused("file of variables", variable+"\n-- a.auto.vars.hcl --\na = "+deep, Options{})
	refused("-var", variable, Options{Variables: []Variable{{Assignment: "a=" + deep}}})
	refused("template file", `locals { a = templatefile("t", {}) }`+"\n-- t --\n${"+deep+"}", Options{})
	if _, diags := Format("a.hcl", []byte("a = "+deep)); !strings.Contains(spell(diags...), limit) {
		t.Errorf("Format: %.300s", spell(diags...))
	}
	if _, err := DeclaredNames(writeFiles(t, "a = "+deep)); err == nil || !strings.Contains(err.Error(), limit) {
		t.Errorf("DeclaredNames: %v", err)
	}
}

func TestWhatIsLongButShallowLoads(t *testing.T) {
	for _, x := range deepExpressions(100) {
		mustLoad(t, "locals { a = "+x+" }", Options{})
	}
	mustLoad(t, "locals {\n a = ["+strings.Repeat("-1 + [1][0], ", 1100)+"]\n"+
		`b = "`+strings.Repeat("${1 + 1}%{if true}-%{endif}", 1100)+"\"\n"+
		`c = jsondecode("[\"`+strings.Repeat("[", 1100)+`\"]")`+"\n}\n"+
		strings.Repeat("locals { } # a comment\n", 1100), Options{})
	mustLoad(t, "/* "+strings.Repeat("(", 100_000)+" */", Options{})
}
