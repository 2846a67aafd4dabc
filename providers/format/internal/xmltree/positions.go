package xmltree

import (
	"errors"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// The XPath library works out position() and last() by counting the siblings that pass the
// latest name test that it has read. That is right only at the start of a child step's first
// predicate. This file rewrites the one common use elsewhere, and refuses the others.

var (
	stepEnd       = lazy.Regexp(`(@|[a-z-]+\s*::)?\s*((` + ncName + `:)?(\*|` + ncName + `)|(text|node|comment)\(\s*\))\s*$`)
	positionCall  = lazy.Regexp(`\b(last|position)\s*\(`)
	arithmetic    = lazy.Regexp(`^([\d\s()+*<>=!-]|last|position|and|or|mod|div|not)*$`)
	onlyLast      = lazy.Regexp(`^\s*last\s*\(\s*\)\s*$`)
	onlyNumber    = lazy.Regexp(`^[\d\s+*-]+$`)
	numberedIndex = lazy.Regexp(`\[[\d\s+*-]+\]`)

	errAttributeOrder = errors.New("attributes have no order in XML, so none can be picked by its position; name it, as in @id")
	errPosition       = errors.New("the position cannot be worked out here. last() and position() can begin the first predicate of a child step, " +
		"as in item[position() < 3]; and [last()] can follow a filter, as in item[@paid][last()], or a search of the document, as in (//item)[last()]")
)

// predicate is the places of a pair of square brackets, and of the first in their row.
type predicate struct{ first, open, end int }

// mendPositions returns text, whose brackets pair up, in a form that the library gets right.
func mendPositions(text string) (string, error) {
	outline := blankLiterals(text)
	// From the right, so that a rewrite moves none of those that are left.
	for _, p := range slices.Backward(predicatesIn(outline)) {
		own, earlier := withoutPredicates(outline[p.open+1:p.end]), outline[p.first:p.open]
		step := stepEnd.FindStringSubmatchIndex(outline[:p.first])
		axis := ""
		if step != nil && step[2] >= 0 {
			axis = strings.TrimRight(outline[step[2]:step[3]], ": ")
		}
		calls := positionCall.FindAllStringIndex(own, -1)
		isChild := step != nil && (axis == "" || axis == "child")
		switch {
		case (axis == "@" || axis == "attribute") && (calls != nil || onlyNumber.MatchString(own) && strings.TrimSpace(own) != "1"):
			return "", errAttributeOrder
		case calls == nil:
		case isChild && earlier == "" && arithmetic.MatchString(own[:calls[len(calls)-1][0]]):
		case !onlyLast.MatchString(own):
			return "", errPosition
		case isChild && !positionCall.MatchString(earlier) && !numberedIndex.MatchString(earlier):
			text = text[:p.open+1] + "not(following-sibling::" + text[step[4]:p.open] + ")" + text[p.end:]
		case earlier != "" || !endsInSearch(outline[:p.first]):
			return "", errPosition
		}
	}
	return text, nil
}

// predicatesIn lists them in the order in which they close.
func predicatesIn(outline string) (all []predicate) {
	var open []predicate
	for i, c := range []byte(outline) {
		switch last := len(all) - 1; {
		case c == '[' && last >= 0 && strings.TrimSpace(outline[all[last].end+1:i]) == "":
			open = append(open, predicate{first: all[last].first, open: i})
		case c == '[':
			open = append(open, predicate{first: i, open: i})
		case c == ']' && len(open) > 0:
			p := open[len(open)-1]
			p.end = i
			all, open = append(all, p), open[:len(open)-1]
		}
	}
	return all
}

func withoutPredicates(outline string) string {
	blanked := []byte(outline)
	for _, p := range predicatesIn(outline) {
		copy(blanked[p.open+1:], strings.Repeat(" ", p.end-p.open-1))
	}
	return string(blanked)
}

// endsInSearch reports whether outline ends in parentheses around a path from the document.
func endsInSearch(outline string) bool {
	outline = strings.TrimSpace(outline)
	if !strings.HasSuffix(outline, ")") {
		return false
	}
	depth := 0
	for i, c := range slices.Backward([]byte(outline)) {
		switch c {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth == 0 {
			return strings.HasPrefix(strings.TrimSpace(outline[i+1:]), "/")
		}
	}
	return false
}
