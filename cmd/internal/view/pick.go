package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
)

// ErrPickCancelled is returned by Pick when the user leaves without choosing.
var ErrPickCancelled = errors.New("cancelled; nothing was written")

// FieldMatches reports whether a field's path or column holds text, in any case.
func FieldMatches(f engine.DiscoveredField, text string) bool {
	return strings.Contains(strings.ToLower(f.Path+"\n"+f.Column), strings.ToLower(text))
}

// Pick shows the fields as a checklist on the terminal, and returns those left ticked.
func (c *Console) Pick(ctx context.Context, keys io.Reader, fields []engine.DiscoveredField) (map[engine.DiscoveredField]bool, error) {
	list := newChecklist(c, fields)
	_, err := tea.NewProgram(list, tea.WithContext(ctx), tea.WithInput(keys), tea.WithOutput(c.Out.Writer), tea.WithoutSignalHandler()).Run()
	if err == nil && !list.accepted {
		err = ErrPickCancelled
	}
	return list.ticked, err
}

type checklist struct {
	console       *Console
	fields, shown []engine.DiscoveredField
	ticked        map[engine.DiscoveredField]bool
	search        string
	cursor, top   int
	width, height int
	accepted      bool
}

// linesAroundList is the title, the search and the keys, with a gap on each side of the list.
const linesAroundList = 5

func newChecklist(c *Console, fields []engine.DiscoveredField) *checklist {
	l := &checklist{console: c, fields: fields, shown: fields, ticked: map[engine.DiscoveredField]bool{}, width: 80, height: 24}
	l.tickShown(true)
	return l
}

func (l *checklist) Init() tea.Cmd { return nil }

func (l *checklist) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		l.width, l.height = message.Width, message.Height
	case tea.PasteMsg:
		l.find(l.search + message.Content)
	case tea.KeyPressMsg:
		if l.press(message) {
			return l, tea.Quit
		}
	}
	l.cursor = max(0, min(l.cursor, len(l.shown)-1))
	l.top = max(min(l.top, l.cursor), l.cursor-l.page()+1)
	return l, nil
}

func (l *checklist) page() int { return max(1, l.height-linesAroundList) }

func (l *checklist) press(key tea.KeyPressMsg) (done bool) {
	switch key.String() {
	case "enter":
		l.accepted = len(l.ticked) > 0
		return l.accepted
	case "ctrl+c":
		return true
	case "esc":
		done = l.search == ""
		l.find("")
	case "up":
		l.cursor--
	case "down":
		l.cursor++
	case "pgup":
		l.cursor -= l.page()
	case "pgdown":
		l.cursor += l.page()
	case "space", "tab":
		if len(l.shown) > 0 {
			l.tick(l.shown[l.cursor], !l.ticked[l.shown[l.cursor]])
		}
	case "ctrl+a":
		l.tickShown(true)
	case "ctrl+n":
		l.tickShown(false)
	case "backspace":
		typed := []rune(l.search)
		l.find(string(typed[:max(0, len(typed)-1)]))
	default:
		if key.Text != "" {
			l.find(l.search + key.Text)
		}
	}
	return done
}

func (l *checklist) tick(field engine.DiscoveredField, on bool) {
	if on {
		l.ticked[field] = true
	} else {
		delete(l.ticked, field)
	}
}

func (l *checklist) tickShown(on bool) {
	for _, field := range l.shown {
		l.tick(field, on)
	}
}

func (l *checklist) find(text string) {
	l.search, l.cursor = text, 0
	l.shown = slices.DeleteFunc(slices.Clone(l.fields), func(f engine.DiscoveredField) bool { return !FieldMatches(f, text) })
}

func (l *checklist) View() tea.View {
	p := l.console.page(&l.console.Out)
	add := func(s style, text string) { p.line(s, l.console.Cut(text, l.width)) }
	add(bold, fmt.Sprintf("%d of %s ticked. Keys are kept as needed.", len(l.ticked), words.Count(len(l.fields), "field")))
	add(plain, "Type to search: "+l.search)
	add(plain, "")
	pathWidth := 0
	for _, field := range l.shown {
		pathWidth = min(max(pathWidth, ansi.StringWidth(field.Path)), l.width/2)
	}
	for i := l.top; i < min(len(l.shown), l.top+l.page()); i++ {
		if i == l.cursor {
			add(boldGreen, "> "+l.row(l.shown[i], pathWidth))
		} else {
			add(plain, "  "+l.row(l.shown[i], pathWidth))
		}
	}
	if len(l.shown) == 0 {
		add(plain, "  No field matches.")
	}
	add(plain, "")
	p.styled(faint, l.console.Cut("↑↓ move  space tick  ctrl+a all  ctrl+n none  enter write  esc cancel", l.width))
	view := tea.NewView(p.text.String())
	view.AltScreen = true
	return view
}

func (l *checklist) row(field engine.DiscoveredField, pathWidth int) string {
	box, path := "[ ]", l.console.Inline(field.Path)
	if l.ticked[field] {
		box = "[x]"
	}
	if over := ansi.StringWidth(path) - pathWidth; over > 0 {
		path = ansi.TruncateLeft(path, over+1, "…") // paths differ at their ends
	}
	return fmt.Sprintf("%s %s%s  %-16s %4s  %s", box, path, padding(path, pathWidth), field.Type, filled(field), l.console.Cut(example(field), widestCell))
}
