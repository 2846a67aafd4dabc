package config

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

// place is an argument, and a configuration with a %s where its value goes.
type place struct {
	language.Argument
	text string
}

// neighbours are the lines without which a block's other arguments mean nothing.
var neighbours = map[string]string{
	"poll":   `url = "https://h"`,
	"cursor": `path = "at"`,
}

// places finds every argument of the language.
func places() (all []place) {
	var walk func(b *language.Block, header, around string)
	walk = func(b *language.Block, header, around string) {
		inside := func(lines string) string { return strings.Replace(around, "%s", header+" {\n"+lines+"\n}", 1) }
		for _, a := range b.Arguments {
			line := a.Name + " = %s"
			if other := neighbours[b.Name]; !strings.HasPrefix(other, a.Name+" ") {
				line += "\n" + other
			}
			all = append(all, place{a, inside(line)})
		}
		for _, nested := range b.Blocks {
			eachKind(nested, func(b *language.Block, header string) { walk(b, header, inside("%s\n"+neighbours[header])) })
		}
	}
	for _, top := range kinds.Language {
		eachKind(top, func(b *language.Block, header string) { walk(b, header, "%s") })
	}
	// poll's body needs poll's url.
	for i, p := range all {
		all[i].text = strings.Replace(p.text, "poll {\nbody", "poll {\n"+neighbours["poll"]+"\nbody", 1)
	}
	return all
}

func eachKind(b *language.Block, use func(b *language.Block, header string)) {
	if b.Kinds == nil {
		use(b, b.Header())
	}
	for _, kind := range b.Kinds {
		use(kind.With(*b), strings.Replace(b.Header(), "KIND", kind.Name, 1))
	}
}

// complaints returns the diagnostics at the argument's value.
func (p place) complaints(t *testing.T, value string) (found []Diagnostic) {
	t.Helper()
	before, _, _ := strings.Cut(p.text, "%s")
	_, diags := loadText(t, strings.Replace(p.text, "%s", value, 1), Options{})
	return slices.DeleteFunc(diags, func(d Diagnostic) bool { return d.Line != 1+strings.Count(before, "\n") })
}

// An argument that no decoder reads would be accepted and ignored.
func TestEveryArgumentIsRead(t *testing.T) {
	for _, p := range places() {
		if len(p.complaints(t, "nothing.such")) == 0 {
			t.Errorf("nothing reads %s in\n%s", p.Name, p.text)
		}
	}
}

func TestEveryDefaultIsValid(t *testing.T) {
	for _, p := range places() {
		if p.Default == "" {
			continue
		}
		for _, d := range p.complaints(t, p.WrittenDefault()) {
			if strings.Contains(d.Detail, "must be") {
				t.Errorf("the default of %s: %s", p.Name, spell(d))
			}
		}
	}
}

func TestEveryArgumentHasItsScope(t *testing.T) {
	for _, p := range places() {
		if p.Literal || p.Type == language.Reference || p.Name == "type" {
			continue
		}
		for _, reference := range []string{"run.id", "response.url", "row.index"} {
			root, _, _ := strings.Cut(reference, ".")
			refused := strings.Contains(spell(p.complaints(t, reference)...), "Reference not available here")
			if refused == slices.Contains(strings.Fields(p.Scope), root) {
				t.Errorf("%s has the scope %q, and %s is refused: %v", p.Name, p.Scope, reference, refused)
			}
		}
	}
}

func TestSensitiveArgumentsAreMaskedInBrokenFiles(t *testing.T) {
	for _, p := range places() {
		if !p.IsSensitive() || strings.HasPrefix(p.text, "variable") { // a default is secret only if its variable is
			continue
		}
		if got := spell(p.complaints(t, `"hunter" oops`)...); got == "" || strings.Contains(got, "hunter") {
			t.Errorf("%s:\n%s", p.Name, got)
		}
	}
}

func TestEverythingIsExplained(t *testing.T) {
	for _, topic := range language.Topics(kinds.Language) {
		if !strings.HasSuffix(topic.Block.Doc, ".") {
			t.Errorf("%s has no sentence", topic.Name)
		}
		for _, a := range topic.Block.Arguments {
			if !strings.HasSuffix(a.Doc, ".") {
				t.Errorf("%s in %s has no sentence", a.Name, topic.Name)
			}
		}
	}
}

// memo is a source that this package has never heard of.
type memo struct {
	pin     string
	copies  int
	pattern func(providers.Scope) (string, error)
}

func (m *memo) Open(kinds.Env) (providers.Source, error) { return m, nil }

func (*memo) Read(context.Context, providers.Fetch, func(providers.Document) error) error { return nil }

func addMemo(t *testing.T, decode func(language.SourceDecoder) (kinds.Settings, string)) {
	kind := &kinds.Source{Decode: decode, Block: language.Block{Name: "memo", Arguments: []language.Argument{
		{Name: "pin", Type: language.Secret, Required: true},
		{Name: "copies", Type: language.Integer, Default: "2", Least: 1, Most: 5},
		{Name: "name", Type: language.Pattern, Default: "*", Scope: language.PatternScope},
		{Name: "only_new", Type: language.Flag},
	}, Blocks: []*language.Block{{Name: "paper", Arguments: []language.Argument{{Name: "size", Choices: []string{"A4", "A5"}}}}}}}
	source := language.Find(kinds.Language, "source")
	list, blocks := kinds.Sources, source.Kinds
	t.Cleanup(func() { kinds.Sources, source.Kinds = list, blocks })
	kinds.Sources, source.Kinds = append(slices.Clip(list), kind), append(slices.Clip(blocks), &kind.Block)
}

const memoTable = `
table "t" {
  source = source.s
  column "id" {}
}`

func TestANewKindOfSourceNeedsOnlyItsList(t *testing.T) {
	addMemo(t, func(d language.SourceDecoder) (kinds.Settings, string) {
		pattern, shown := d.Pattern("name")
		return &memo{d.Text("pin"), d.Integer("copies"), pattern}, d.Nested("paper").Text("size") + " " + shown
	})
	config := mustLoad(t, `
source "memo" "s" {
  for_each = ["a*"]
  pin      = " open-sesame-now-please "
  name     = "in/${each.value}"
  only_new = true
  paper { size = "a5" }
}`+memoTable, Options{})
	s := config.Sources[0]
	opened, err := s.Open(kinds.Env{})
	if err != nil {
		t.Fatal(err)
	}
	m := opened.(*memo)
	pattern, err := m.pattern(providers.Scope{Each: s.Control.Rows[0]})
	wantEqual(t, "memo", fmt.Sprint(m.pin, "|", m.copies, "|", pattern, "|", err, "|", s.Summary), "open-sesame-now-please|2|in/a[*]|<nil>|A5 in/${each.value}")
	if !s.OnlyNew || !s.ListsFiles() || !s.Format.Stream || !config.Secrets.HoldsCredential("open-sesame-now-please") {
		t.Errorf("source is %+v", s)
	}

	_, diags := loadText(t, "source \"memo\" \"s\" {\n copies = 6\n namee = 1\n paper {}\n}"+memoTable, Options{})
	wantContains(t, spell(diags...), `This source "memo" block needs pin.`, "from 1 to 5", `Did you mean "name"?`)
}

func TestReadingWhatTheSchemaLacksPanics(t *testing.T) {
	for _, name := range []string{"colour", "copies"} { // the second is no text
		t.Run(name, func(t *testing.T) {
			addMemo(t, func(d language.SourceDecoder) (kinds.Settings, string) { return nil, d.Text(name) })
			defer func() { wantContains(t, fmt.Sprint(recover()), "has no argument", name) }()
			loadText(t, `source "memo" "s" {}`, Options{})
		})
	}
}

func TestOpenHonoursFieldsSetByHand(t *testing.T) {
	s := mustLoad(t, `source "file" "s" { path = "a.json" }`+memoTable, Options{}).Sources[0]
	s.Files = &providers.Files{Pattern: func(providers.Scope) (string, error) { return "b.json", nil }}
	for _, source := range []*Source{s, {Files: s.Files}} {
		opened, err := source.Open(kinds.Env{})
		if err != nil {
			t.Fatal(err)
		}
		wantContains(t, fmt.Sprint(opened.Read(t.Context(), providers.Fetch{}, nil)), "no file matches b.json")
	}
}

// lookback has two types, and its messages name the one that applies.
func TestLookbackIsReadByTheCursorsType(t *testing.T) {
	for cursorType, wanted := range map[string]string{"number": "a whole number, 0 or more", "timestamp": "a duration such as"} {
		text := "source \"file\" \"s\" {\n path = cursor.value\n cursor {\n path = \"at\"\n type = %q\n lookback = true\n }\n}"
		_, diags := loadText(t, fmt.Sprintf(text, cursorType)+memoTable, Options{})
		wantContains(t, spell(diags...), "Invalid lookback: This must be "+wanted)
	}
}
