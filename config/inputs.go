package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/suggest"
)

// instead has advice for the arguments that other tools' module blocks have.
var instead = map[string]string{
	"count":   " For several instances, use for_each.",
	"version": " A git source names its version with ?ref=TAG.",
}

// checkInputs compares a module block's arguments with the module's variables.
func (c *moduleCall) checkInputs() {
	l, given := c.from, c.syntax.Body.Attributes
	variables := c.folder.labels("variable")
	misspelled := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if isCallArgument(name) || c.folder.has("variable", name) || c.folder.unreadable["variable"] {
			continue
		}
		choices := variables
		if meant := suggest.Nearest(name, slices.Concat(variables, language.Module.ArgumentNames())); meant != "" {
			misspelled[meant], choices = true, []string{meant}
		}
		hint := cmp.Or(instead[name], suggest.Hint(name, choices))
		l.fail(given[name].NameRange, "Unknown input", "The module in %s has no variable named %q.%s", c.location.shown, name, hint)
	}

	var missing []string
	for _, variable := range c.folder.blocks["variable"] {
		name := labelOf(variable)
		if given[name] == nil && variable.Body.Attributes["default"] == nil && !misspelled[name] && !isCallArgument(name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		l.fail(c.syntax.DefRange(), "Missing input", "The module in %s has no default for %s. Add %s = ... to this block.",
			c.location.shown, suggest.List(missing, "or"), missing[0])
	}
}

// declareInputs adds a module's variables to the graph. Only the module block gives them values.
func (l *loader) declareInputs() {
	for _, syntax := range l.blocks["variable"] {
		name := labelOf(syntax)
		l.env.Vars[name] = expr.Value{}
		var v *variable
		l.declarations.add(l.module.Address(address.Variable, name), func() {
			v = l.declareVariable(syntax)
			v.readInput()
		})
		// Apart, since a rule refers to the variable.
		l.declarations.add(l.module.Address(validationNode, name), func() { v.validate() })
	}
}

func (v *variable) readInput() {
	call := v.arguments
	if attr := call.attribute(v.name); attr != nil && !isCallArgument(v.name) {
		a := call.compile(attr.Expr, scope{references: true})
		v.clockReaders[address.Variable.Named(v.name).String()] = a.uses["timestamp()"]
		v.set(func() expr.Value { return a.preview.WrittenIn(&v.caller.dir) }, "This value", attr.Expr.Range(), false)
	}
	v.unsure["default"] = true // checkInputs has told of a missing one
	v.env.Vars[v.name] = v.settle()
}

// blamedAt is where a failed validation is reported: at the input, since the module is not at fault.
func (v *variable) blamedAt(rule *block) hcl.Range {
	if v.caller != nil && v.arguments.attribute(v.name) != nil {
		return v.givenAt
	}
	return rule.at("condition")
}
