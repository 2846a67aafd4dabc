package apidoc

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
)

// Choice is an endpoint to load.
type Choice struct {
	*Endpoint
	// Filled is Path with the values that the user gave for its first parameters.
	Filled string
	Typed  string // a query that the user added
}

// Whole chooses e without any values.
func (e *Endpoint) Whole() Choice { return Choice{Endpoint: e, Filled: e.Path} }

// Match returns the endpoints that the terms choose. A term is an endpoint's name, which
// may have values in place of its first parameters and a query after it, or else any part of names.
func (d *Document) Match(terms []string) ([]Choice, error) {
	var chosen []Choice
	for _, term := range terms {
		name, query, _ := strings.Cut(strings.TrimSpace(term), "?")
		found := d.named(name)
		if len(found) == 0 {
			found = d.containing(name)
		}
		if len(found) == 0 {
			hint := suggest.Nearest(name, each.Map(d.Endpoints, func(e *Endpoint) string { return e.Name }))
			if hint != "" {
				hint = " Did you mean " + hint + "?"
			}
			return nil, fmt.Errorf("no endpoint has %q in its name.%s Leave -filter out to see them all", name, hint)
		}
		for _, choice := range found {
			choice.Typed = query
			chosen = append(chosen, choice)
		}
	}
	seen := map[Choice]bool{}
	return slices.DeleteFunc(chosen, func(c Choice) bool {
		repeats := seen[c]
		seen[c] = true
		return repeats
	}), nil
}

func (d *Document) containing(text string) (found []Choice) {
	for _, e := range d.Endpoints {
		if strings.Contains(strings.ToLower(e.Name), strings.ToLower(text)) {
			found = append(found, e.Whole())
		}
	}
	return found
}

// named returns the one endpoint that name spells out, preferring that with the fewest parameters.
func (d *Document) named(name string) []Choice {
	if i := slices.IndexFunc(d.Endpoints, func(e *Endpoint) bool { return e.Name == name }); i >= 0 {
		return []Choice{d.Endpoints[i].Whole()}
	}
	if i := slices.IndexFunc(d.Endpoints, func(e *Endpoint) bool { return d.OData > 0 && strings.EqualFold(e.Name, strings.Trim(name, "/")) }); i >= 0 {
		return []Choice{d.Endpoints[i].Whole()}
	}
	typed, ok := escapePath(name)
	if !ok || !strings.HasPrefix(name, "/") {
		return nil
	}
	if e := d.byPath[outline(typed)]; e != nil {
		return []Choice{e.Whole()}
	}
	var best []Choice
	for _, e := range d.Endpoints {
		if spells(typed, e.Path) && (best == nil || len(Parameters(e.Path)) < len(Parameters(best[0].Path))) {
			best = []Choice{{Endpoint: e, Filled: typed}}
		}
	}
	return best
}

// spells reports whether typed is path, with values for some of its first parameters.
func spells(typed, path string) bool {
	if strings.Count(strings.TrimSuffix(typed, "/"), "/") != strings.Count(strings.TrimSuffix(path, "/"), "/") {
		return false
	}
	literals := each.Map(placeholder.Split(strings.TrimSuffix(path, "/"), -1), regexp.QuoteMeta)
	pattern, err := regexp.Compile("^" + strings.Join(literals, "[^/]+") + "/?$")
	return err == nil && pattern.MatchString(typed)
}

// Item is the part of c's path that addresses one record: all up to its last open parameter.
func (c Choice) Item() string {
	last := strings.LastIndexByte(c.Filled, '}')
	step, _, _ := strings.Cut(c.Filled[last+1:], "/")
	return c.Filled[:last+1] + step
}

// itemEndpoint is the endpoint at c.Item, if there is one, and path its path in the document.
func (d *Document) itemEndpoint(c Choice) (e *Endpoint, path string) {
	steps := strings.Split(c.Path, "/")
	path = strings.Join(steps[:strings.Count(c.Item(), "/")+1], "/")
	return d.byPath[outline(path)], path
}

// HasItem reports whether the record at c.Item can be asked for.
func (d *Document) HasItem(c Choice) bool {
	e, _ := d.itemEndpoint(c)
	return e != nil && !e.IsList && len(e.Record.Properties()) > 0
}

// Lists returns the lists whose records may have the values for c's open parameters, the likeliest first:
// the list above it, such as /orders for /orders/{id}/lines, and then others with the same records.
func (d *Document) Lists(c Choice) []Choice {
	item, path := d.itemEndpoint(c)
	var lists []Choice
	if above := d.byPath[outline(withoutLastParameter(path))]; above != nil && above != c.Endpoint && (above.IsList || above.Record.Kind == Unknown) {
		lists = append(lists, Choice{Endpoint: above, Filled: withoutLastParameter(c.Item()) + above.Path[len(strings.TrimSuffix(above.Path, "/")):]})
	}
	// Another list would not keep to the values that the user gave.
	if item == nil || item.IsList || len(Parameters(c.Filled)) < len(Parameters(c.Path)) {
		return lists
	}
	alike := slices.Clone(d.lists[item.Record])
	slices.SortStableFunc(alike, func(a, b *Endpoint) int { return cmp.Compare(narrowness(a, path), narrowness(b, path)) })
	for _, e := range alike {
		if e != c.Endpoint && len(Parameters(e.Path)) <= len(Parameters(path)) {
			lists = append(lists, e.Whole())
		}
	}
	return lists
}

// narrowness is lowest for the list that is likeliest to hold all the records at item, such as /repos/search for /repos/{owner}/{repo}.
func narrowness(list *Endpoint, item string) int {
	first := func(path string) string { return strings.Split(path, "/")[1] }
	isOwn := slices.Contains([]string{"user", "me"}, first(list.Path))
	switch {
	case strings.HasSuffix(list.Path, "/"+first(item)) && !isOwn, first(list.Path) == first(item):
		return 2 * len(Parameters(list.Path))
	case strings.HasSuffix(list.Path, "/"+first(item)):
		return 3
	}
	return 4 + 2*len(Parameters(list.Path))
}

func withoutLastParameter(item string) string {
	last := strings.LastIndexByte(item, '/')
	if name, _, isPredicate := strings.Cut(item[last:], "("); isPredicate {
		return item[:last] + name
	}
	return item[:last]
}

// KeyParameter names the parameter by which one record of a list is asked for, if the document has such a request.
func (d *Document) KeyParameter(list *Endpoint) string {
	item := d.byPath[outline(list.Path)+"/{}"]
	if item == nil || item.IsList {
		return ""
	}
	names := Parameters(item.Path)
	name := names[len(names)-1]
	// What does not repeat the value may be a list in a wrapper, as at /products/{category}.
	isOfOne := func(p Property) bool { return p.Schema == list.Record || strings.EqualFold(p.Name, name) }
	isList := func(p Property) bool { return p.Kind == List }
	if properties := item.Record.Properties(); item.Record != list.Record && slices.ContainsFunc(properties, isList) && !slices.ContainsFunc(properties, isOfOne) {
		return ""
	}
	return name
}
