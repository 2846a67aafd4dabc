package view

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers/secret"
)

var pickable = []engine.DiscoveredField{
	{Path: "id"}, {Path: "address.city"}, {Path: "address.zip"}, {Path: "note\x1b[2J", Example: "a\x1b]0;b\a" + strings.Repeat("界", 80)},
}

func TestPick(t *testing.T) {
	const down, all, none, backspace = "\x1b[B", "\x01", "\x0e", "\x7f"
	for keys, want := range map[string][]string{
		"note" + none + "\r":                      {"id", "address.city", "address.zip"},
		none + "\r" + "ADDR" + all + "\r":         {"address.city", "address.zip"},
		none + "zipp" + backspace + down + " \r":  {"address.zip"},
		none + down + " " + down + "  " + "zz \r": {"address.city"},
		" \x03": nil,
	} {
		c := &Console{Out: Output{Writer: io.Discard}, Secrets: &secret.Set{}}
		ticked, err := c.Pick(t.Context(), strings.NewReader(keys), pickable)
		var got []string
		for _, field := range pickable {
			if ticked[field] && err == nil {
				got = append(got, field.Path)
			}
		}
		if !slices.Equal(got, want) || errors.Is(err, ErrPickCancelled) != (want == nil) {
			t.Errorf("%q: got %q, %v; want %q", keys, got, err, want)
		}
	}
}

func TestChecklistScrollsAndStaysInsideTheTerminal(t *testing.T) {
	list := newChecklist(&Console{Secrets: &secret.Set{}}, pickable)
	list.Update(tea.WindowSizeMsg{Width: 70, Height: 7})
	list.Update(tea.KeyPressMsg{Code: tea.KeyPgDown})
	list.Update(tea.KeyPressMsg{Code: tea.KeyPgDown})
	screen := list.View().Content
	lines := strings.Split(screen, "\n")
	tooWide := slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > 70 })
	if len(lines) != 7 || tooWide || !strings.Contains(screen, `> [x] note\x1b[2J`) || strings.ContainsAny(screen, "\x1b\a") {
		t.Errorf("got\n%q", lines)
	}
}
