package hcltext

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func TestTextStaysText(t *testing.T) {
	pieces := []string{"$", "%", "{", "}", "${", "%{", "$${", "~", `\`, `"`, "\n", "\r", "\x1b", "\u0085", "\u2028", "é", "😀", "u0024", "<<EOT", "for", "null"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var built strings.Builder
		for range random.IntN(8) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := built.String()
		scope := &hcl.EvalContext{Variables: map[string]cty.Value{"table": cty.ObjectVal(map[string]cty.Value{text: cty.StringVal("found")})}}
		for written, want := range map[string]string{
			Quote(text):                                 text,
			Template(text, `"1"`, text):                 text + "1" + text,
			Reference("table", text):                    "found",
			"[for k, v in {" + Key(text) + "=1}: k][0]": text,
		} {
			x, diagnostics := hclsyntax.ParseExpression([]byte(written), "", hcl.InitialPos)
			if diagnostics.HasErrors() {
				t.Fatalf("%s: %v", written, diagnostics)
			}
			if value, diagnostics := x.Value(scope); diagnostics.HasErrors() || !value.RawEquals(cty.StringVal(want)) {
				t.Fatalf("%s reads as %#v, want %q", written, value, want)
			}
		}
		if got := UnescapeMarkers(EscapeMarkers(text)); got != text {
			t.Fatalf("%q comes back as %q", text, got)
		}
	}
}
