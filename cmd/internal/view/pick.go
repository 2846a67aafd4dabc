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
	return newChecklist(c, fields).run(ctx, keys)
}

func newChecklist(c *Console, fields []engine.DiscoveredField) *checklist[engine.DiscoveredField] {
	l := listOf(c, fields, items[engine.DiscoveredField]{
		noun: "field", promise: "Keys are kept as needed.", matches: FieldMatches,
		name: func(f engine.DiscoveredField) string { return f.Path },
		details: func(f engine.DiscoveredField) string {
			return fmt.Sprintf("%-16s %4s  %s", f.Type, filled(f), c.Cut(example(f), widestCell))
		},
	})
	l.tickShown(true)
	return l
}

// items says how a checklist shows and finds what is on it.
type items[T any] struct {
	noun, promise string
	name, details func(T) string
	matches       func(item T, text string) bool
}

type checklist[T comparable] struct {
	items[T]
	console       *Console
	all, shown    []T
	ticked        map[T]bool
	search        string
	cursor, top   int
	width, height int
	accepted      bool
}

// linesAroundList is the title, the search and the keys, with a gap on each side of the list.
const linesAroundList = 5

func listOf[T comparable](c *Console, all []T, are items[T]) *checklist[T] {
	return &checklist[T]{items: are, console: c, all: all, shown: all, ticked: map[T]bool{}, width: 80, height: 24}
}

func (l *checklist[T]) run(ctx context.Context, keys io.Reader) (map[T]bool, error) {
	_, err := tea.NewProgram(l, tea.WithContext(ctx), tea.WithInput(keys), tea.WithOutput(l.console.Out.Writer), tea.WithoutSignalHandler()).Run()
	if err == nil && !l.accepted {
		err = ErrPickCancelled
	}
	return l.ticked, err
}

func (l *checklist[T]) Init() tea.Cmd { return nil }

func (l *checklist[T]) Update(message tea.Msg) (tea.Model, tea.Cmd) {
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

func (l *checklist[T]) page() int { return max(1, l.height-linesAroundList) }

func (l *checklist[T]) press(key tea.KeyPressMsg) (done bool) {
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

func (l *checklist[T]) tick(item T, on bool) {
	if on {
		l.ticked[item] = true
	} else {
		delete(l.ticked, item)
	}
}

func (l *checklist[T]) tickShown(on bool) {
	for _, item := range l.shown {
		l.tick(item, on)
	}
}

func (l *checklist[T]) find(text string) {
	l.search, l.cursor = text, 0
	l.shown = slices.DeleteFunc(slices.Clone(l.all), func(item T) bool { return !l.matches(item, text) })
}

func (l *checklist[T]) View() tea.View {
	p := l.console.page(&l.console.Out)
	add := func(s style, text string) { p.line(s, l.console.Cut(text, l.width)) }
	add(bold, fmt.Sprintf("%d of %s ticked. %s", len(l.ticked), words.Count(len(l.all), l.noun), l.promise))
	add(plain, "Type to search: "+l.search)
	add(plain, "")
	pathWidth := 0
	for _, item := range l.shown {
		pathWidth = min(max(pathWidth, ansi.StringWidth(l.name(item))), l.width/2)
	}
	for i := l.top; i < min(len(l.shown), l.top+l.page()); i++ {
		if i == l.cursor {
			add(boldGreen, "> "+l.row(l.shown[i], pathWidth))
		} else {
			add(plain, "  "+l.row(l.shown[i], pathWidth))
		}
	}
	if len(l.shown) == 0 {
		add(plain, "  No "+l.noun+" matches.")
	}
	add(plain, "")
	p.styled(faint, l.console.Cut("↑↓ move  space tick  ctrl+a all  ctrl+n none  enter write  esc cancel", l.width))
	view := tea.NewView(p.text.String())
	view.AltScreen = true
	return view
}

func (l *checklist[T]) row(item T, pathWidth int) string {
	box, path := "[ ]", l.console.Inline(l.name(item))
	if l.ticked[item] {
		box = "[x]"
	}
	if over := ansi.StringWidth(path) - pathWidth; over > 0 {
		path = ansi.TruncateLeft(path, over+1, "…") // paths differ at their ends
	}
	return fmt.Sprintf("%s %s%s  %s", box, path, padding(path, pathWidth), l.details(item))
}
