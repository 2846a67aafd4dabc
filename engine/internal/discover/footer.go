package discover

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/lazy"
	say "github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/format"
)

var (
	totalLabel = lazy.Regexp(`(?i)^((grand|overall|sub) ?-?)?(totals?|sum|summe|gesamt(summe)?|totale|totaal|average|trailer)\b`)
	notice     = lazy.Regexp(`(?i)©|\(c\) |copyright|all rights|confidential|^[#*]|^(sources?|notes?)\b.*:|^(generated|exported|printed|end of)\b|\d (rows?|records?)\b`)
)

// draftFooter skips the last lines that are no records, and takes them off the top of a short table.
func (d *discovery) draftFooter(first *firstPage, s *sheet) {
	body := s.top[:min(len(s.top), (s.count+1)/2)]
	var footer []string
	lines := 0
	for _, last := range slices.Backward(s.end[min(1, len(s.end)):]) {
		if !last.isFooter(body) {
			break
		}
		text := strings.Join(textsOf(last.line), ", ")
		footer, lines = append([]string{text}, footer...), lines+1
		if d.Format == format.CSV { // whose footer is counted in lines of text
			lines += strings.Count(text, "\n")
		}
	}
	if lines == 0 {
		return
	}
	first.options.SkipFooter = &lines
	s.top = s.top[:min(len(s.top), s.count-len(footer))]
	d.Notes = append(d.Notes, fmt.Sprintf("The draft skips a footer of %s, which every document must then have: %s",
		say.Count(lines, "line"), d.excerpt(strings.Join(footer, " / "))))
}

// isFooter reports whether a line is unlike the records of body, and like a total or a notice.
func (l endLine) isFooter(body []line) bool {
	label, filled, hasGap, misfits := "", 0, false, false
	for i := range body[0] {
		text, above := "", columnOf(body, i)
		if i < len(l.line) {
			text = strings.TrimSpace(l.line[i].Value.Text)
		}
		if text == "" {
			hasGap = hasGap || len(above) == len(body)
			continue
		}
		if filled == 0 {
			label, misfits = text, isTyped(above) && !isTyped(append(above, text)) && strings.ContainsFunc(text, unicode.IsLetter)
		}
		filled++
	}
	isRagged := len(l.line) != len(body[0])
	isSentence := strings.Count(label, " ") > 1 || strings.Contains(label, ":")
	switch {
	case totalLabel.MatchString(label):
		isBare := totalLabel.FindString(label) == strings.TrimSuffix(label, ":") && !slices.ContainsFunc(textsOf(l.line)[1:], lacksDigits)
		return hasGap || misfits || isRagged || l.hasSum || isBare
	case notice.MatchString(label):
		return hasGap || misfits || isRagged
	case l.hasSum && len(body) > 1 && strings.TrimSpace(l.line[0].Value.Text) == "":
		return len(columnOf(body, 0)) == len(body)
	}
	return misfits && (isRagged || filled == 1 && hasGap) || isRagged && filled == 1 && isSentence
}
