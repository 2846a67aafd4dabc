package config

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/config/internal/suggest"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const unbounded = math.MaxInt32

// expression compiles an argument that may wait for a load.
func (b *block) expression(name string, s scope) argument {
	a, done := b.evaluated[name]
	if attr := b.attribute(name); !done && attr != nil {
		a = b.compile(attr.Expr, s)
		b.evaluated[name] = a
		b.unsure[name] = b.unsure[name] || a.node == nil
	}
	return a
}

// value returns an argument that is given, not null and wholly known.
func (b *block) value(name string) (expr.Value, bool) {
	v := b.expression(name, scope{}).preview
	if b.attribute(name) != nil && !v.WhollyKnown() {
		b.unsure[name] = true
	}
	return v, v.WhollyKnown() && !v.IsNull()
}

func (b *block) plain(name, wanted string) (expr.Value, bool) {
	v, ok := b.value(name)
	if ok && !v.IsPlain() {
		b.invalid(name, "This must be %s, and is %s.", wanted, v.Describe())
		return expr.Value{}, false
	}
	return v, ok
}

// text returns an argument that cannot be empty, or fallback.
func (b *block) text(name, fallback string) string {
	v, ok := b.plain(name, "text")
	if !ok {
		return fallback
	}
	if v.Text == "" {
		hint := ""
		if v.Sensitive() {
			hint = " Check the variable that supplies it: CI systems set a missing secret to nothing."
		}
		b.invalid(name, "This cannot be empty.%s", hint)
		return fallback
	}
	return v.Text
}

// textOrEmpty is text for an argument that can be empty.
func (b *block) textOrEmpty(name, fallback string) string {
	if v, ok := b.plain(name, "text"); ok {
		return v.Text
	}
	return fallback
}

// parsed returns what parse makes of an argument, or fallback.
func parsed[T any](b *block, name, wanted string, fallback T, parse func(string) (T, bool)) T {
	v, ok := b.plain(name, wanted)
	if !ok {
		return fallback
	}
	result, ok := parse(strings.TrimSpace(v.Text))
	if !ok {
		b.invalid(name, "This must be %s, and is %s.", wanted, v.Shown())
		return fallback
	}
	return result
}

func (b *block) flag(name string, fallback bool) bool {
	return parsed(b, name, "true or false", fallback, func(text string) (bool, bool) { return text == "true", text == "true" || text == "false" })
}

func (b *block) integer(name string, fallback, least, most int) int {
	wanted := "a whole number from " + strconv.Itoa(least) + " to " + strconv.Itoa(most)
	if most == unbounded {
		wanted = "a whole number, " + strconv.Itoa(least) + " or more"
	}
	return parsed(b, name, wanted, fallback, func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && n >= least && n <= most
	})
}

// choice returns one of choices, written in any letter case, or fallback.
func (b *block) choice(name, fallback string, choices ...string) string {
	v, ok := b.plain(name, "text")
	if !ok {
		return fallback
	}
	if i := indexFold(choices, v.Text); i >= 0 {
		return choices[i]
	}
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = strconv.Quote(choice)
	}
	hint := ""
	if suggest.Nearest(v.Text, choices) != "" && len(v.Text) > 1 {
		hint = suggest.Hint(v.Text, choices)
	}
	b.invalid(name, "This must be %s, and is %s.%s", suggest.List(quoted, "or"), v.Shown(), hint)
	return fallback
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (b *block) duration(name string, fallback time.Duration) time.Duration {
	return parsed(b, name, `a duration such as "90s", "1h" or "7d", or a number of seconds`, fallback, expr.ParseDuration)
}

func (b *block) positiveDuration(name string, fallback time.Duration) time.Duration {
	d := b.duration(name, fallback)
	if d == 0 && b.has(name) && b.sure(name) {
		b.invalid(name, "This must be longer than zero.")
	}
	return d
}

func (b *block) size(name string, fallback int64) int64 {
	return parsed(b, name, `a size such as "256MiB" or "2GB"`, fallback, func(text string) (int64, bool) {
		size, err := humanize.ParseBytes(text)
		return int64(size), err == nil && size > 0 && size < math.MaxInt64
	})
}

var rateUnits = map[string]string{
	"s": "1s", "sec": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m", "h": "1h", "hour": "1h", "d": "1d", "day": "1d",
}

func (b *block) rate(name string) providers.Rate {
	return parsed(b, name, `a rate such as "10/s", "60/m" or "100/10s"`, providers.Rate{}, func(text string) (providers.Rate, bool) {
		count, unit, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
		whole, fraction, _ := strings.Cut(count, ".")
		requests, err := strconv.Atoi(whole + fraction)
		per, ok := expr.ParseDuration(cmp.Or(rateUnits[unit], unit))
		if fraction != "" && requests > 0 { // 0.5/s is one in two seconds, not five at once in ten
			requests, per = 1, time.Duration(float64(per)*math.Pow10(len(fraction))/float64(requests))
		}
		return providers.Rate{Requests: requests, Per: per}, err == nil && requests > 0 && ok && per > 0
	})
}

func (b *block) zone(name string) *time.Location {
	return parsed(b, name, `an IANA time zone such as "Europe/Berlin" or "UTC"`, nil, func(text string) (*time.Location, bool) {
		zone, err := time.LoadLocation(text)
		return zone, err == nil && text != "" && text != "Local" // that would differ by machine
	})
}

// texts returns a list of plain values. One value counts as a list.
func (b *block) texts(name string) []string {
	v, ok := b.value(name)
	if !ok {
		return nil
	}
	items := []expr.Value{v}
	if v.IsList() {
		items = v.Items()
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if !item.IsPlain() {
			b.invalid(name, `This must be a list such as ["a", "b"], and holds %s.`, item.Describe())
			return nil
		}
		texts[i] = item.Text
	}
	return texts
}

// itemAt is the place of a list's element, where the list is written out.
func (b *block) itemAt(name string, i int) hcl.Range {
	if list, ok := b.attribute(name).Expr.(*hclsyntax.TupleConsExpr); ok {
		return list.Exprs[i].Range()
	}
	return b.at(name)
}

// pairs returns an object of plain values, as written.
func (b *block) pairs(name string) []providers.Param {
	v, ok := b.value(name)
	if !ok {
		return nil
	}
	if !v.IsObject() || slices.ContainsFunc(v.Items(), func(item expr.Value) bool { return !item.IsPlain() }) {
		b.invalid(name, `This must be an object of texts, such as { name = "value" }.`)
		return nil
	}
	pairs := make([]providers.Param, len(v.Keys()))
	for i, key := range v.Keys() {
		pairs[i] = providers.Param{Name: key, Value: v.Items()[i].Text}
	}
	return pairs
}

// path compiles a path into documents. Without options, their format is in doubt.
func (b *block) path(name string, options *format.Options) *format.Path {
	text := b.text(name, "")
	if text == "" {
		return nil
	}
	if options == nil {
		b.unsure[name] = true
		return nil
	}
	path, err := options.ParsePath(text)
	b.check(name, err)
	return path
}

// filePath returns the name of a file on this machine.
func (b *block) filePath(name, fallback string) string {
	path := b.text(name, fallback)
	b.warnOfEscapes(name, path)
	return path
}

// warnOfEscapes catches "C:\temp\new", which holds a tab and a line break.
func (b *block) warnOfEscapes(name, path string) {
	if strings.ContainsAny(strings.TrimRight(path, "\r\n"), "\t\n\r") {
		b.warn(b.at(name), "Backslash read as an escape", `This path holds a tab or a line break: in quoted text, \t, \n and \r are escapes. Write each backslash twice (\\), or use /.`)
	}
}

// listed returns the elements of a list that is written out, or else the whole expression.
func (b *block) listed(name string) []hclsyntax.Expression {
	attr := b.attribute(name)
	if attr == nil {
		return nil
	}
	if list, ok := attr.Expr.(*hclsyntax.TupleConsExpr); ok {
		return list.Exprs
	}
	return []hclsyntax.Expression{attr.Expr}
}
