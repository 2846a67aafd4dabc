package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var repository = filepath.Join("..", "..")

// passage is a fenced block, a table, or a run of other lines of a Markdown page.
type passage struct {
	line  int
	kind  passageKind
	info  string // what follows the opening fence
	lines []string
}

type passageKind int

const (
	prosePassage passageKind = iota
	fencedPassage
	tablePassage
)

func (p passage) text() string { return lines(p.lines) }

func pageNames(t *testing.T) []string {
	return glob(t, repository, "*.md", "docs/*.md", "examples/*.md", "examples/*/*.md")
}

func readPage(t *testing.T, name string) []passage {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return splitPage(string(content))
}

func splitPage(page string) []passage {
	var all []passage
	open := false // whether the last passage takes more lines
	for i, line := range strings.Split(strings.ReplaceAll(page, "\r", ""), "\n") {
		info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		inFence := open && all[len(all)-1].kind == fencedPassage
		kind := prosePassage
		if strings.HasPrefix(line, "|") {
			kind = tablePassage
		}
		switch {
		case inFence && isFence, !inFence && line == "":
			open = false
		case isFence:
			all = append(all, passage{line: i + 1, kind: fencedPassage, info: info})
			open = true
		case inFence, open && all[len(all)-1].kind == kind:
			last := &all[len(all)-1]
			last.lines = append(last.lines, line)
		default:
			all = append(all, passage{line: i + 1, kind: kind, lines: []string{line}})
			open = true
		}
	}
	return all
}

func tableCells(line string) []string {
	cells := strings.Split(strings.Trim(line, "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, " `")
	}
	return cells
}

var (
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`^#+ (.+)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors are the names that GitHub gives to a page's headings.
func anchors(page []passage) []string {
	var all []string
	for _, p := range page {
		if title := heading.FindStringSubmatch(p.text()); title != nil && p.kind == prosePassage {
			name := notInAnchor.ReplaceAllString(strings.ToLower(title[1]), "")
			all = append(all, strings.ReplaceAll(name, " ", "-"))
		}
	}
	return all
}

func links(p passage) []string {
	if p.kind == fencedPassage {
		return nil
	}
	var targets []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.text(), ""), -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// resolves reports whether a link on the named page leads to a file and a heading that exist.
func resolves(t *testing.T, page, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = filepath.Join(filepath.Dir(page), file)
	}
	if _, err := os.Stat(filepath.Join(repository, page)); err != nil {
		return false
	}
	return anchor == "" || slices.Contains(anchors(readPage(t, page)), anchor)
}

func TestLinksInTheDocsResolve(t *testing.T) {
	for _, name := range pageNames(t) {
		for _, p := range readPage(t, name) {
			for _, target := range links(p) {
				if !strings.HasPrefix(target, "https://") && !resolves(t, name, target) {
					t.Errorf("%s:%d: the link to %s leads nowhere", name, p.line, target)
				}
			}
		}
	}
	for _, broken := range []string{"docs/missing.md", "docs/loads.md#missing", "#missing"} {
		if resolves(t, "README.md", broken) {
			t.Errorf("a link to %s would pass", broken)
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	var targets []string
	for _, p := range readPage(t, "README.md") {
		targets = append(targets, links(p)...)
	}
	for _, name := range glob(t, repository, "docs/*.md") {
		if !slices.Contains(targets, name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}
