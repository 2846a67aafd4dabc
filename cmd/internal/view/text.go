package view

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Safe masks secrets and escapes every control character but newline and tab.
func (c *Console) Safe(text string) string {
	return escape(c.Secrets.Scrub(text), func(r rune) bool { return r != '\n' && r != '\t' && isControl(r) }, asInGo)
}

// Inline is Safe for text that must stay on one line.
func (c *Console) Inline(text string) string { return escape(c.Secrets.Scrub(text), isControl, asInGo) }

// Cut is Inline, shortened to a width in terminal cells.
func (c *Console) Cut(text string, width int) string {
	return ansi.Truncate(c.Inline(text), width, "…")
}

// isControl includes the characters that reorder or break a line.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func asInGo(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func escape(text string, unsafe func(rune) bool, write func(rune) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			escaped.WriteString(write(r))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Duration spells how long a load took.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return max(d.Round(time.Millisecond), time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func padding(text string, width int) string {
	return strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}
