package xlsxfile

import (
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// A style is what a cell's number format tells of its value.
type style struct {
	date, clock bool
	elapsed     bool  // the hours run past 24
	digits      uint8 // of a format like 00000, which keeps a code's leading zeros
}

func (b *Book) readStyles(name string) error {
	custom := map[string]style{}
	return b.readIndex(name, func(p *part, name string, _ element) {
		for _, e := range p.children() {
			id := e.attribute("numFmtId")
			switch found, isCustom := custom[id]; {
			case name == "numFmts":
				custom[id] = styleOf(e.attribute("formatCode"))
			case name != "cellXfs":
			case isCustom:
				b.styles = append(b.styles, found)
			default:
				b.styles = append(b.styles, builtIn(id))
			}
		}
	})
}

// builtIn knows the formats that a workbook need not spell out. Those from 27 to 36, and from 50 on, are East Asian and Thai.
func builtIn(id string) style {
	switch n, _ := strconv.Atoi(id); { // no number is the general format
	case n == 46, n == 79:
		return style{clock: true, elapsed: true}
	case 18 <= n && n <= 21, n == 32, n == 33, n == 45, n == 47, n == 75, n == 76, n == 78, n == 80:
		return style{clock: true}
	case n == 22, n == 77:
		return style{date: true, clock: true}
	case 14 <= n && n <= 17, 27 <= n && n <= 36, 50 <= n && n <= 58, 71 <= n && n <= 81:
		return style{date: true}
	}
	return style{}
}

var (
	literals = lazy.Regexp(`"[^"]*"|[\\_*].|am/pm|a/p`)
	brackets = lazy.Regexp(`\[[^\]]*\]`)
	elapsed  = lazy.Regexp(`\[(h+|m+|s+)\]`)
	fraction = lazy.Regexp(`s[.,]0+`)
	zeros    = lazy.Regexp(`^0{2,30}$`)
)

func styleOf(code string) style {
	if zeros.MatchString(code) {
		return style{digits: uint8(len(code))}
	}
	code, _, _ = strings.Cut(literals.ReplaceAllString(strings.ToLower(code), ""), ";")
	if elapsed.MatchString(code) {
		return style{clock: true, elapsed: true}
	}
	code = fraction.ReplaceAllString(brackets.ReplaceAllString(code, ""), "s")
	if strings.ContainsAny(code, "0#?") || strings.Contains(code, "general") { // any letters are a unit
		return style{}
	}
	clock := strings.ContainsAny(code, "hs")
	return style{clock: clock, date: strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m")}
}
