package address

import (
	"math/rand/v2"
	"testing"
)

func TestHowAddressesAreWritten(t *testing.T) {
	crm := Module{}.Child(Call{Name: "crm", Keyed: true, Key: "acme"})
	for text, want := range map[string]Address{
		`table.orders`:                           Table.Named("orders"),
		`table.dbo.Order "Items"`:                Table.Named(`dbo.Order "Items"`),
		`table.module.crm.table.deals`:           Table.Named("module.crm.table.deals"),
		`module.crm["acme"].table.deals`:         crm.Address(Table, "deals"),
		`module.crm["acme"].module.eu.auth.shop`: crm.Child(Call{Name: "eu"}).Address(Auth, "shop"),
		`module.crm[""].source.deals`:            Module{}.Child(Call{Name: "crm", Keyed: true}).Address(Source, "deals"),
	} {
		if got, ok := Parse(text); !ok || got != want || want.String() != text {
			t.Errorf("%s is read as %#v, and %#v is written as %s", text, got, want, want)
		}
	}
	for _, text := range []string{
		"", "orders", "table", "tables.orders", "Table.orders", "module.crm", "module..table.x", "module.crm.deals",
		`module.crm[acme].table.x`, `module.crm["acme].table.x`, `module.crm["\q"].table.x`, `module.crm["a"]["b"].table.x`,
	} {
		if got, ok := Parse(text); ok {
			t.Errorf("%q is read as %#v", text, got)
		}
	}
}

func TestEveryAddressIsReadBackAndNoTwoLookAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	awkward := func() (text string) {
		for range random.IntN(4) {
			text += pick("a", ".", `"`, `\`, "[", "]", `"].`, "module.", "table.", " ", "\n", "é", "${x}", "\xff", "\x00")
		}
		return text
	}
	type parts struct {
		calls [3]Call
		kind  Kind
		name  string
	}
	written := map[string]parts{}
	for range 20_000 {
		p := parts{kind: kinds[random.IntN(len(kinds))], name: awkward()}
		var module Module
		for i := range random.IntN(len(p.calls) + 1) {
			p.calls[i] = Call{Name: pick("crm", "module", "table", "é-1"), Keyed: random.IntN(2) == 0}
			if p.calls[i].Keyed {
				p.calls[i].Key = awkward()
			}
			module = module.Child(p.calls[i])
		}
		want := module.Address(p.kind, p.name)
		if got, ok := Parse(want.String()); !ok || got != want {
			t.Fatalf("%#v is read back as %#v", want, got)
		}
		if other, taken := written[want.String()]; taken && other != p {
			t.Fatalf("%#v and %#v are both written as %s", p, other, want)
		}
		written[want.String()] = p
	}
}

func TestABareNameStandsForAnAddress(t *testing.T) {
	if Auth.Read("shop") != Auth.Named("shop") || Auth.Read("auth.shop") != Auth.Named("shop") || Auth.Read("table.shop") != Auth.Named("table.shop") {
		t.Error("Read does not take both shop and auth.shop, and only those, for auth.shop")
	}
	if !Table.Matches(`module.crm.table.deals`) || Table.Matches("source.deals") || Table.Matches("deals") {
		t.Error("Matches does not go by the kind")
	}
}
