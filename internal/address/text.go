package address

import (
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// This file has addresses as text: as they are stored, typed and advised.

// Key is what a source's checkpoints, or an auth's tokens, are stored under:
// the bare name in the root module, and the whole address elsewhere. Read undoes it.
func (a Address) Key() string {
	if a.Module == (Module{}) {
		return a.Name
	}
	return a.String()
}

// KeyOf is Key for an address as text.
func KeyOf(text string) string {
	parsed, _ := Parse(text)
	return parsed.Key()
}

var (
	writtenCall = lazy.Regexp(`^(module\.[^.\["\s]+)(\["(?:[^"\\]|\\.)*"\])?(?:\.|$)`)
	typedCall   = lazy.Regexp(`^(module\.[^.\["\s]+)\[(.*?)\](\.|$)`)
)

// Modules lists the calls and instances that text lies in, outermost first. For
// module.crm["acme"].table.deals they are module.crm and module.crm["acme"].
func Modules(text string) (modules []string) {
	for at := 0; ; {
		step := writtenCall.FindStringSubmatch(text[at:])
		if step == nil {
			return modules
		}
		call := text[:at] + step[1]
		modules = append(modules, call)
		if step[2] != "" {
			modules = append(modules, call+step[2])
		}
		at += len(step[0])
	}
}

// Expand returns, sorted, those of known that the typed addresses name, where a module
// stands for all that is in it. Those that name nothing come back as unknown.
func Expand(typed, known []string) (named, unknown []string) {
	members := map[string][]string{}
	for _, text := range known {
		for _, name := range append(Modules(text), text) {
			members[name] = append(members[name], text)
		}
	}
	for _, text := range typed {
		text = Typed(text)
		if members[text] == nil {
			unknown = append(unknown, text)
		}
		named = append(named, members[text]...)
	}
	slices.Sort(named)
	return slices.Compact(named), unknown
}

// Typed spells an address as decant does, whatever a shell has made of its quotes:
// bash and PowerShell leave module.crm[acme], and cmd passes single quotes on.
func Typed(text string) string {
	if strings.HasPrefix(text, "'module.") && strings.HasSuffix(text, "'") {
		text = text[1 : len(text)-1]
	}
	var calls strings.Builder
	for {
		if step := writtenCall.FindString(text); step != "" {
			calls.WriteString(step)
			text = text[len(step):]
			continue
		}
		step := typedCall.FindStringSubmatch(text)
		if step == nil {
			return calls.String() + text
		}
		calls.WriteString(step[1] + "[" + strconv.Quote(unquoted(step[2])) + "]" + step[3])
		text = text[len(step[0]):]
	}
}

func unquoted(key string) string {
	for _, quote := range []string{"'", `\"`} {
		if len(key) >= 2*len(quote) && strings.HasPrefix(key, quote) && strings.HasSuffix(key, quote) {
			return key[len(quote) : len(key)-len(quote)]
		}
	}
	return key
}

var plainWord = lazy.Regexp(`^[\pL\pN_.-]+$`)

// Argument writes an address so that it can be pasted into a command.
func Argument(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
