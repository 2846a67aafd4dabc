package address

import (
	"os/exec"
	"slices"
	"testing"
)

func TestTypedUndoesShells(t *testing.T) {
	const deals = `module.crm["acme"].table.deals`
	for typed, want := range map[string]string{
		deals:                               deals,
		`module.crm[acme].table.deals`:      deals,
		`module.crm['acme'].table.deals`:    deals,
		`module.crm[\"acme\"].table.deals`:  deals,
		`'module.crm[acme].table.deals'`:    deals,
		`module.crm[ACME]`:                  `module.crm["ACME"]`,
		`module.a.module.b[x.y z].source.s`: `module.a.module.b["x.y z"].source.s`,
		`module.a[1].module.b["]."].auth.s`: `module.a["1"].module.b["]."].auth.s`,
		`module.a[x].table.t[y]`:            `module.a["x"].table.t[y]`,
		`table.module.a[x]`:                 `table.module.a[x]`,
		`module.a[`:                         `module.a[`,
	} {
		if got := Typed(typed); got != want {
			t.Errorf("Typed(%s) = %s, want %s", typed, got, want)
		}
	}
}

func TestModules(t *testing.T) {
	got := Modules(`module.a["x.module.c"].module.b.table.module.d`)
	want := []string{`module.a`, `module.a["x.module.c"]`, `module.a["x.module.c"].module.b`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeysStayBareInTheRoot(t *testing.T) {
	const inner = `module.crm["acme"].source.deals`
	for text, key := range map[string]string{"source.deals": "deals", inner: inner} {
		if KeyOf(text) != key || Source.Read(key).String() != text {
			t.Errorf("%s is stored as %s and read as %s", text, KeyOf(text), Source.Read(key))
		}
	}
}

func TestArgumentSurvivesAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("NOT TESTED: there is no sh to paste into")
	}
	for _, text := range []string{"table.orders", "table.order items", `module.crm["o'neil $HOME"].source.deals`} {
		out, err := exec.Command("sh", "-c", "printf %s -target="+Argument(text)).Output()
		if err != nil || string(out) != "-target="+text {
			t.Errorf("%s arrived as %s (%v)", text, out, err)
		}
	}
}
