package discover

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Names fit PostgreSQL's 63 bytes, the shortest limit. A table's leaves room
// for the names of its key and index.
const (
	longestColumn = 63
	longestTable  = 48
)

// unnamed is the name of records that nothing names.
const unnamed = "data"

// words splits a name in any convention into lower-case words.
func words(name string) []string {
	var spaced strings.Builder
	runes := []rune(norm.NFKC.String(name))
	for i, r := range runes {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r > 0xffff {
			r = ' '
		} else if i > 0 && unicode.IsUpper(r) {
			// The R of XMLReader begins a word, but not the D of userIDs.
			beginsWord := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
			if beginsWord || !unicode.IsUpper(runes[i-1]) {
				spaced.WriteByte(' ')
			}
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

// squash writes next_page, nextPage and Next-Page alike.
func squash(name string) string { return strings.Join(words(name), "") }

// A vocabulary is a set of lower-case words.
type vocabulary []string

func vocabularyOf(list string) vocabulary { return strings.Fields(list) }

func (v vocabulary) has(word string) bool { return slices.Contains(v, word) }

// names reports whether name, squashed, is one of v.
func (v vocabulary) names(name string) bool { return v.has(squash(name)) }

// ends reports whether the last word of name is one of v.
func (v vocabulary) ends(name string) bool {
	all := words(name)
	return len(all) > 0 && v.has(all[len(all)-1])
}

// within reports whether any word of name is one of v.
func (v vocabulary) within(name string) bool { return slices.ContainsFunc(words(name), v.has) }

func singular(name string) string {
	if strings.HasSuffix(name, "series") {
		return name
	}
	for _, ending := range [][2]string{
		{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"}, {"tuses", "tus"}, {"ss", "ss"}, {"us", "us"}, {"s", ""},
	} {
		if stem, ok := strings.CutSuffix(name, ending[0]); ok && stem != "" {
			return stem + ending[1]
		}
	}
	return name
}

// A namer hands out names that every database takes, and tells apart.
type namer struct {
	longest  int
	fallback string
	taken    map[string]bool
}

func newNamer(longest int, fallback string, taken []string) *namer {
	n := &namer{longest, fallback, map[string]bool{}}
	for _, name := range taken {
		n.taken[collated(name)] = true
	}
	return n
}

// columnNamer keeps clear of PostgreSQL's system columns.
func columnNamer(taken ...string) *namer {
	return newNamer(longestColumn, "column", append(taken, "xmin", "xmax", "cmin", "cmax", "ctid", "tableoid"))
}

// newLabel makes a label for a block from text, other than those taken.
func newLabel(text string, taken []string) string {
	return newNamer(longestTable, unnamed, taken).take(text)
}

func (n *namer) take(parts ...string) string {
	all := words(strings.Join(parts, " "))
	// The end of a long path says the most.
	for len(all) > 2 && len(strings.Join(all, "_")) > n.longest {
		all = slices.Delete(all, 1, 2)
	}
	if len(all) == 0 || !unicode.IsLetter([]rune(all[0])[0]) || all[0] == "sqlite" {
		all = slices.Insert(all, 0, n.fallback)
	}
	base := strings.Join(all, "_")
	for number, suffix := 2, ""; ; number, suffix = number+1, "_"+strconv.Itoa(number) {
		name := strings.ToValidUTF8(base[:min(len(base), n.longest-len(suffix))], "") + suffix
		if !n.taken[collated(name)] {
			n.taken[collated(name)] = true
			return name
		}
	}
}

// collated is the same for names that a collation may take for the same.
func collated(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(name)))
}
