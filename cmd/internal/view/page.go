package view

import (
	"fmt"
	"strings"
)

// style is the parameters of an ANSI colour sequence.
type style string

const (
	plain      style = ""
	bold       style = "1"
	faint      style = "2"
	red        style = "31"
	green      style = "32"
	yellow     style = "33"
	cyan       style = "36"
	boldRed    style = "1;31"
	boldGreen  style = "1;32"
	boldYellow style = "1;33"
)

// page gathers text that is printed in one piece. Text is made safe as it is
// added, before any colour.
type page struct {
	console *Console
	to      *Output
	text    strings.Builder
}

func (c *Console) page(to *Output) *page { return &page{console: c, to: to} }

func (p *page) styled(s style, text string) {
	text = p.console.Safe(text)
	if p.to.Colour && s != plain && text != "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	p.text.WriteString(text)
}

func (p *page) printf(format string, args ...any) { p.styled(plain, fmt.Sprintf(format, args...)) }

func (p *page) line(s style, text string) {
	p.styled(s, text)
	p.text.WriteByte('\n')
}

// hanging ends the current line with text, whose further lines it indents.
func (p *page) hanging(indent, text string) {
	text = strings.TrimRight(p.console.Safe(text), "\n")
	p.text.WriteString(strings.ReplaceAll(text, "\n", "\n"+indent) + "\n")
}

// indented adds text with every line indented.
func (p *page) indented(indent, text string) {
	p.text.WriteString(indent)
	p.hanging(indent, text)
}

// list adds items below a title, or nothing if there are none.
func (p *page) list(s style, title string, items []string) {
	if len(items) > 0 {
		p.heading(s, title+":")
		p.items(items)
	}
}

func (p *page) items(items []string) {
	for _, item := range items {
		p.printf("  ")
		p.hanging("    ", item)
	}
}

// heading is a line with an empty one above it.
func (p *page) heading(s style, text string) {
	p.gap()
	p.line(s, text)
}

// gap leaves one empty line, except at the top of the page.
func (p *page) gap() {
	if p.text.Len() > 0 && !strings.HasSuffix(p.text.String(), "\n\n") {
		p.text.WriteByte('\n')
	}
}

func (p *page) flush() {
	p.console.write(p.to, p.text.String())
	p.text.Reset()
}
