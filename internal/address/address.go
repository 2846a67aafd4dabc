// Package address names the declarations of a configuration, as plans, flags,
// messages and the state do: table.orders, or module.crm["acme"].table.deals.
package address

import (
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// Kind is the sort of a declaration, as a reference spells it.
type Kind string

// The kinds.
const (
	Variable Kind = "var"
	Local    Kind = "local"
	Database Kind = "database"
	Auth     Kind = "auth"
	Source   Kind = "source"
	Table    Kind = "table"
)

var kinds = []Kind{Variable, Local, Database, Auth, Source, Table}

// Named returns the address of a declaration in the root module.
func (k Kind) Named(name string) Address { return Address{Kind: k, Name: name} }

// Address names one declaration. Addresses can be compared with ==.
type Address struct {
	Module Module
	Kind   Kind
	Name   string
}

func (a Address) String() string { return a.Module.prefix + string(a.Kind) + "." + a.Name }

// Module is the path of calls that leads to an instance of a module. The zero Module is the root.
type Module struct{ prefix string }

// String is such as module.crm["acme"], and empty for the root.
func (m Module) String() string { return strings.TrimSuffix(m.prefix, ".") }

// Call is one step of a Module's path.
type Call struct {
	Name  string
	Keyed bool // it has a for_each, and Key names the instance
	Key   string
}

// Child returns the instance that m calls.
func (m Module) Child(call Call) Module {
	step := "module." + call.Name
	if call.Keyed {
		step += "[" + strconv.Quote(call.Key) + "]"
	}
	return Module{m.prefix + step + "."}
}

// Address returns the address of a declaration in m.
func (m Module) Address(kind Kind, name string) Address { return Address{m, kind, name} }

var leadingCall = lazy.Regexp(`^module\.([^.\["\s]+)(?:\[("(?:[^"\\]|\\.)*")\])?\.`)

// Calls returns the steps of m's path, outermost first.
func (m Module) Calls() (calls []Call) {
	for text := m.prefix; text != ""; {
		step := leadingCall.FindStringSubmatch(text)
		if step == nil {
			break
		}
		key, _ := strconv.Unquote(step[2]) // Child has quoted it, if there is one
		calls, text = append(calls, Call{step[1], step[2] != "", key}), text[len(step[0]):]
	}
	return calls
}

// Parse reads what String writes. All that follows the kind is the name, as a
// table's may hold any character.
func Parse(text string) (Address, bool) {
	var module Module
	for step := leadingCall.FindStringSubmatch(text); step != nil; step = leadingCall.FindStringSubmatch(text) {
		call := Call{Name: step[1], Keyed: step[2] != ""}
		if call.Keyed {
			key, err := strconv.Unquote(step[2])
			if err != nil {
				return Address{}, false
			}
			call.Key = key
		}
		module, text = module.Child(call), text[len(step[0]):]
	}
	kind, name, hasName := strings.Cut(text, ".")
	if !hasName || !slices.Contains(kinds, Kind(kind)) {
		return Address{}, false
	}
	return module.Address(Kind(kind), name), true
}

// Matches reports whether text is the address of a declaration of this kind.
func (k Kind) Matches(text string) bool {
	parsed, ok := Parse(text)
	return ok && parsed.Kind == k
}

// Read takes text as an address of this kind, or else as a bare name in the root module.
func (k Kind) Read(text string) Address {
	if parsed, ok := Parse(text); ok && parsed.Kind == k {
		return parsed
	}
	return k.Named(text)
}
