package format

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/selector"
)

// headerPaths lead into a table. A header is held as a JSON name, and a position as an index.
type headerPaths struct{ linePaths }

func (h headerPaths) parse(text string, _ map[string]string) (*Path, error) {
	if position, err := strconv.ParseUint(text, 10, 31); err == nil {
		if position == 0 {
			return nil, errors.New("CSV positions begin at 1")
		}
		return newJSONPath(text, jsonpath.Path{Steps: []jsonpath.Step{{Kind: jsonpath.Index, From: int(position) - 1}}}), nil
	}
	p, err := parseJSONPath(text)
	switch {
	case strings.TrimSpace(text) == "":
		return nil, errors.New("a path into CSV is a header or a position from 1")
	case strings.HasPrefix(text, "$[?"):
		if err == nil && (len(p.json) != 1 || p.json[0].Typed) {
			return nil, errors.New("a filter of CSV lines compares headers with text in quotes, like $[?@.type == 'V' && @.qty != '0'], and ends the path")
		}
		return p, err
	case text == "$", text == "@":
		return p, err
	case err == nil && text[0] == '[' && len(p.json) == 1 && p.json[0].Kind == jsonpath.Name:
		return p, nil // quotes let a header be digits, $ or @
	}
	return h.key(text), nil
}

func (headerPaths) records(path *Path) recordList { return recordList{path: path, depth: 1} }

func (p *Path) isFilter() bool { return len(p.json) == 1 && p.json[0].Kind == jsonpath.Filter }

var errLineFilter = errors.New("in CSV a filter picks lines, so only `records` and `rows` can have one")

func (headerPaths) check(o Options) error {
	switch {
	case slices.ContainsFunc(o.questions(), question.isFilter):
		return errLineFilter
	case o.Records != nil && !o.Records.isFilter():
		return fmt.Errorf("`records` has no meaning for format %q, unless it picks lines, like \"$[?@.type == 'V']\"; remove it", o.Format)
	}
	return nil
}

func (headerPaths) admit(o Options, p *Path, toRows bool) error {
	switch {
	case toRows && len(p.json) > 0:
		return fmt.Errorf("rows = %q has no meaning in CSV, where each line is a row", p)
	case p.isFilter():
		return errLineFilter
	case o.Header != nil && !*o.Header && len(headersOf([]*Path{p})) > 0:
		return fmt.Errorf(`without a header there is no field %q; give its position, like path = "1"`, p)
	}
	return nil
}

func (headerPaths) streamServes(_ recordList, _ *selector.Table, p *Path) bool {
	return !p.FromDocument()
}
