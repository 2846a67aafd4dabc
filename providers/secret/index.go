package secret

import (
	"slices"
	"strings"
)

// index finds any of very many texts in one pass: a control query can bring a
// token for each of its rows. No text is shorter than shortestSecret.
type index struct {
	texts   map[string]bool
	lengths map[string][]int // of the texts, by their first bytes
}

func (x *index) add(text string) {
	if x.texts == nil {
		x.texts, x.lengths = map[string]bool{}, map[string][]int{}
	}
	x.texts[text] = true
	if start := text[:shortestSecret]; !slices.Contains(x.lengths[start], len(text)) {
		x.lengths[start] = append(x.lengths[start], len(text))
	}
}

// mask replaces the texts that it finds, and those that overlap as one.
func (x *index) mask(text string) string {
	var masked strings.Builder
	done := 0
	for at := 0; at+shortestSecret <= len(text); at++ {
		for _, length := range x.lengths[text[at:at+shortestSecret]] {
			end := at + length
			if end > len(text) || end <= done || !x.texts[text[at:end]] {
				continue
			}
			if at >= done {
				masked.WriteString(text[done:at])
				masked.WriteString(Mask)
			}
			done = end
		}
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}
