package reconcile_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/reconcile"
)

// TestCases runs the cases in testdata/*.txtar, one to a section. Its lines are:
//
//	on PROVIDER...     the case is only for these
//	gap WORDS          why Babelfish cannot run it
//	has TABLE          declared and applied beforehand; see declare
//	sql STATEMENT      run by hand after that
//	lose state
//	want TABLE         declared now; "destroy" asks for that instead
//	> LINE             the whole plan; see describe
//	then STATEMENT     run after applying, or after being refused
//	refuses STATEMENT  must fail then
//	read QUERY => ROWS
//
// A line that begins with "PROVIDER: " is only for that one.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases: ", err)
	}
	each(t, func(t *testing.T, b *bench) {
		for _, file := range files {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, section := range archive.Files {
				c := parseCase(t, string(section.Data), b.Provider)
				if on := c["on"]; on != nil && !slices.Contains(strings.Fields(on[0]), b.Provider) {
					continue
				}
				t.Run(section.Name, func(t *testing.T) { c.run(t, b) })
			}
		}
	})
}

// planCase is a case's lines by their first word.
type planCase map[string][]string

// caseWords may begin a line. A mistyped one would otherwise be a check that never runs.
var caseWords = strings.Fields("on gap has sql lose want destroy > then refuses read sqlite: postgres: sqlserver:")

func parseCase(t *testing.T, text, provider string) planCase {
	c := planCase{}
	for line := range strings.Lines(text) {
		word, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), provider+": "), " ")
		if word != "" && !slices.Contains(caseWords, word) {
			t.Fatalf("no line of a case begins with %q: %s", word, line)
		}
		c[word] = append(c[word], rest)
	}
	return c
}

func (c planCase) run(t *testing.T, b *bench) {
	if gap := c["gap"]; gap != nil && b.babelfish {
		t.Skip("NOT TESTED: Babelfish", gap[0])
	}
	b.reset(t)
	b.apply(t, b.plan(t, b.input(t, c["has"])))
	b.exec(t, c["sql"]...)
	if c["lose"] != nil {
		b.remembered = nil
	}
	in := b.input(t, c["want"])
	in.Destroy = c["destroy"] != nil
	result := b.plan(t, in)
	plan := describe(result)
	if diff := cmp.Diff(c[">"], strings.FieldsFunc(plan, func(r rune) bool { return r == '\n' }), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("the plan is:\n%s\n\n(-want +got):\n%s", plan, diff)
	}
	if strings.Contains(plan, "\nerror: ") {
		b.refuses(t, in, result)
	} else {
		b.apply(t, result)
		b.settled(t, in)
	}
	b.exec(t, c["then"]...)
	for _, statement := range c["refuses"] {
		if _, err := b.DB.ExecContext(t.Context(), statement); err == nil {
			t.Errorf("the table took %s", statement)
		}
	}
	for _, read := range c["read"] {
		query, want, _ := strings.Cut(read, " =>")
		if got := b.read(t, query); got != strings.TrimSpace(want) {
			t.Errorf("%s\n got %s\nwant%s", query, got, want)
		}
	}
}

func (b *bench) refuses(t *testing.T, in diff.Input, result *reconcile.Result) {
	if result.Script != "" {
		t.Errorf("a plan with errors has a script:\n%s", result.Script)
	}
	if result.Apply(t.Context(), b.writer) == nil {
		t.Error("a plan with errors was applied")
	}
	if b.plan(t, in).Fingerprint != result.Fingerprint {
		t.Error("a refused plan changed the schema")
	}
}
