package csvfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/format/internal/window"
)

// Settings are what a configuration says about a file.
type Settings struct {
	table.Settings
	Delimiter rune  // 0 finds it
	Quote     *rune // nil is ", and 0 none
}

// layout is where a file's table begins, and how it is delimited.
type layout struct {
	delimiter rune
	quote     quoting
	padded    bool // a space follows each delimiter
	offset    int  // of the header, or without one of the first record
	line      int  // how many lines precede offset

	takesInner bool // a quote inside a field that is not quoted is text
	unsure     bool // the configuration does not say how fields are quoted
}

func isPadded(line string, delimiter rune) bool {
	count := strings.Count(line, string(delimiter))
	return count > 0 && !unicode.IsSpace(delimiter) && strings.Count(line, string(delimiter)+" ") == count
}

// Delimiters are those that are found without being named.
const Delimiters = ",;\t|"

// A file of one column has no delimiter, so 1,5 in it is one field.
const noDelimiter = '\x1f'

var separatorLine = lazy.Regexp(`(?i)^"?sep=([^"\r\n])"?[,;\t]*\r?\n`)

// candidate is one line under one delimiter.
type candidate struct {
	layout
	fields   []string
	hasInner bool // a field holds a quote that quotes nothing
}

// findLayout studies the start of a file, from which skipped rows are gone.
func findLayout(sample string, s Settings) (layout, error) {
	readings := s.readings(sample)
	if s.HasHeader() && len(s.Names) > 0 {
		header, err := byNames(slices.Concat(readings...), s.Names)
		if len(header.fields) == 1 && s.Delimiter == 0 {
			header.delimiter = noDelimiter
		}
		return header.layout, err
	}
	found, err := byShape(withoutTornQuotes(readings), s.HasHeader(), cmp.Or(s.Delimiter, ','))
	found.quote = s.quoting()
	if err == nil && len(s.Positions) > 0 {
		err = s.CheckHeader(fieldsOf(s.candidates(sample[found.offset:], found.delimiter)))
	}
	return found, err
}

// withoutTornQuotes drops a line that has quotes inside its fields, if under another delimiter they are around them.
func withoutTornQuotes(readings [][]candidate) [][]candidate {
	isSound := map[int]bool{} // by offset
	for _, line := range slices.Concat(readings...) {
		isSound[line.offset] = isSound[line.offset] || len(line.fields) > 1 && !line.hasInner
	}
	return each.Map(readings, func(lines []candidate) []candidate {
		return slices.DeleteFunc(lines, func(line candidate) bool { return line.hasInner && isSound[line.offset] })
	})
}

func fieldsOf(lines []candidate) [][]string {
	return each.Map(lines, func(c candidate) []string { return c.fields })
}

// readings are the lines of sample under each possible delimiter.
func (s Settings) readings(sample string) (readings [][]candidate) {
	if s.Delimiter != 0 {
		return [][]candidate{s.candidates(sample, s.Delimiter)}
	}
	for _, delimiter := range Delimiters {
		readings = append(readings, s.candidates(sample, delimiter))
	}
	return readings
}

// isHeader reports whether line is the header, whatever follows it.
func (s Settings) isHeader(line string) bool {
	return s.HasHeader() && len(s.Names) > 0 && slices.ContainsFunc(slices.Concat(s.readings(line)...), func(c candidate) bool {
		return table.Filled(c.fields) > 1 && len(table.Lacking(c.fields, s.Names)) == 0
	})
}

// candidates reads the first lines with content. One that is not CSV, as a
// title with a stray quote may be, is passed over.
func (s Settings) candidates(sample string, delimiter rune) (found []candidate) {
	// Without names to go by, a quote inside a field tells against the delimiter.
	at := layout{delimiter: delimiter, quote: s.quoting(), takesInner: len(s.Names) > 0 || delimiter == '\t'}
	for tried := 0; at.offset < len(sample) && tried < table.RowsSearched; {
		rest := sample[at.offset:]
		length := cmp.Or(strings.IndexByte(rest, '\n')+1, len(rest))
		if strings.Trim(rest[:length], " \t\r\n"+string(delimiter)) != "" {
			tried++
			at.padded = isPadded(rest[:length], delimiter)
			p := at.parser(window.Of(rest))
			if fields, err := p.read(); err == nil {
				length = p.end
				found = append(found, candidate{at, fields, p.innerLine > 0})
			}
		}
		at.offset += length
		at.line += strings.Count(rest[:length], "\n")
	}
	return found
}

// byNames picks the first line that holds every name, under the delimiter that gives it most fields.
func byNames(lines []candidate, names []string) (candidate, error) {
	slices.SortStableFunc(lines, func(a, b candidate) int {
		return cmp.Or(a.offset-b.offset, len(b.fields)-len(a.fields))
	})
	at, missing := table.FindHeader(fieldsOf(lines), names)
	if missing != nil {
		return candidate{}, &table.HeaderError{Of: title, Missing: missing}
	}
	return lines[at], nil
}

// byShape picks the delimiter under which most lines have one width, and as
// the header the first line of that width that is not a title.
func byShape(readings [][]candidate, hasHeader bool, fallback rune) (layout, error) {
	var best, rival, all []candidate
	for _, lines := range readings {
		switch alike := commonWidth(lines); {
		case len(alike) > len(best), len(alike) == len(best) && len(alike) > 0 && len(alike[0].fields) > len(best[0].fields):
			best, rival, all = alike, nil, lines
		case len(alike) == len(best) && len(alike) > 0 && len(alike[0].fields) == len(best[0].fields):
			rival = alike
		}
	}
	switch {
	case len(best) == 0:
		return layout{delimiter: fallback}, nil
	case rival != nil:
		return layout{}, fmt.Errorf("both %q and %q could separate the fields; set `delimiter` in a `csv` block", best[0].delimiter, rival[0].delimiter)
	case !hasHeader:
		return layout{delimiter: best[0].delimiter, padded: best[0].padded}, nil
	}
	width := len(best[0].fields)
	for _, line := range all {
		if len(line.fields) >= width && table.Filled(line.fields) > 1 && table.Filled(line.fields[width:]) == 0 || len(line.fields) == width-1 && table.Filled(line.fields) > 1 && endEmpty(best) {
			return line.layout, nil
		}
	}
	return best[0].layout, nil
}

// endEmpty reports whether every line has a delimiter at its end.
func endEmpty(lines []candidate) bool {
	return !slices.ContainsFunc(lines, func(c candidate) bool { return c.fields[len(c.fields)-1] != "" })
}

// commonWidth returns the lines of the most common width above one.
func commonWidth(lines []candidate) (most []candidate) {
	byWidth := map[int][]candidate{}
	for _, line := range lines {
		if width := len(line.fields); width > 1 {
			byWidth[width] = append(byWidth[width], line)
			if alike := byWidth[width]; len(alike) > len(most) || len(alike) == len(most) && width > len(most[0].fields) {
				most = alike
			}
		}
	}
	return most
}
