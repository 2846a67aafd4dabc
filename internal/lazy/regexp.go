// Package lazy puts off work that most runs never need, so that decant starts quickly.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern has the methods of regexp.Regexp that decant uses, and is compiled by the first call of one.
type Pattern struct {
	text     string
	once     sync.Once
	compiled *regexp.Regexp
}

// Patterns is all that the program has, for the test that compiles them.
var Patterns []*Pattern

// Regexp stands in for regexp.MustCompile in the variables of a package, and nowhere else.
func Regexp(text string) *Pattern {
	p := &Pattern{text: text}
	Patterns = append(Patterns, p)
	return p
}

// Compiled panics if the pattern has a mistake.
func (p *Pattern) Compiled() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.text) })
	return p.compiled
}

func (p *Pattern) Match(b []byte) bool                    { return p.Compiled().Match(b) }
func (p *Pattern) MatchString(s string) bool              { return p.Compiled().MatchString(s) }
func (p *Pattern) FindString(s string) string             { return p.Compiled().FindString(s) }
func (p *Pattern) FindStringIndex(s string) []int         { return p.Compiled().FindStringIndex(s) }
func (p *Pattern) FindSubmatch(b []byte) [][]byte         { return p.Compiled().FindSubmatch(b) }
func (p *Pattern) FindStringSubmatch(s string) []string   { return p.Compiled().FindStringSubmatch(s) }
func (p *Pattern) FindAllString(s string, n int) []string { return p.Compiled().FindAllString(s, n) }
func (p *Pattern) ReplaceAll(b, with []byte) []byte       { return p.Compiled().ReplaceAll(b, with) }
func (p *Pattern) Split(s string, n int) []string         { return p.Compiled().Split(s, n) }

func (p *Pattern) FindStringSubmatchIndex(s string) []int {
	return p.Compiled().FindStringSubmatchIndex(s)
}

func (p *Pattern) FindAllStringIndex(s string, n int) [][]int {
	return p.Compiled().FindAllStringIndex(s, n)
}

func (p *Pattern) FindAllStringSubmatch(s string, n int) [][]string {
	return p.Compiled().FindAllStringSubmatch(s, n)
}

func (p *Pattern) FindAllStringSubmatchIndex(s string, n int) [][]int {
	return p.Compiled().FindAllStringSubmatchIndex(s, n)
}

func (p *Pattern) ReplaceAllString(s, with string) string {
	return p.Compiled().ReplaceAllString(s, with)
}

func (p *Pattern) ReplaceAllStringFunc(s string, with func(string) string) string {
	return p.Compiled().ReplaceAllStringFunc(s, with)
}
