package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/file"
	"github.com/decant/decant/providers/secret"
)

// filesOnly is enough to discover and preview files.
type filesOnly struct{ Providers }

func (filesOnly) OpenSource(source *config.Source, _ providers.Database) (providers.Source, error) {
	return file.New(source.Files, source.Format, &secret.Set{}), nil
}

var (
	awkwardKeys = []string{
		"id", "ID", "Id", "uuid", "row_index", "key", "value", "data", "items", "price", "created", "xmin", "a b", "a_b", "a.b", "1", "", " ", "*", "@", "$",
		"${x}", "$${x}", "%{y}", "it's", `"`, `\`, "a\nb", "\x1b", "é", "e\u0301", "ß", "ss", "名前", "😀", "\U000e0001", "sqlite_master", strings.Repeat("long", 40),
	}
	awkwardValues = []string{
		`null`, `true`, `0`, `-0`, `7`, `1.50`, `1e2`, `1e400`, `1e-400`, `0.30000000000000004`, `1798106400`, `9223372036854775808`, strings.Repeat("9", 39),
		`""`, `" "`, `"007"`, `"12.50"`, `"2026-12-24"`, `"2026-12-24T10:00:00+02:00"`, `"0001-01-01T00:00:00+01:00"`, `"24/12/2026"`, `"10:00:00"`,
		`"6F9619FF-8B86-D011-B42D-00C04FC964FF"`, `"😀"`, `"` + strings.Repeat("x", 420) + `"`, `[]`, `{}`, `[1,[2]]`,
	}
)

// randomWriter returns a writer of values that mostly keep to one shape.
func randomWriter(r *rand.Rand, depth int) func() string {
	pick := func() string { return awkwardValues[r.IntN(len(awkwardValues))] }
	usual, serial := pick(), 0
	write := func() string { return usual }
	switch kind := r.IntN(6); {
	case depth == 0 || depth < 5 && kind == 0:
		write = randomObjects(r, depth)
	case depth < 5 && kind == 1:
		item := randomObjects(r, depth)
		write = func() string { return randomList(r.IntN(3), item) }
	case kind == 2:
		write = func() string { serial++; return fmt.Sprint(serial) }
	case kind == 3:
		padding := strings.Repeat("k", r.IntN(400))
		write = func() string { serial++; return fmt.Sprintf(`"%s%d"`, padding, serial) }
	}
	return func() string {
		if depth > 0 && r.IntN(30) == 0 {
			return pick()
		}
		return write()
	}
}

func randomObjects(r *rand.Rand, depth int) func() string {
	keys := r.Perm(len(awkwardKeys))[:1+r.IntN(6)]
	writers := make([]func() string, len(keys))
	for i := range keys {
		writers[i] = randomWriter(r, depth+1)
	}
	return func() string {
		members := make([]string, len(keys))
		for i, key := range keys {
			name, _ := json.Marshal(awkwardKeys[key])
			members[i] = string(name) + ":" + writers[i]()
		}
		return "{" + strings.Join(members, ",") + "}"
	}
}

func randomList(length int, item func() string) string {
	items := make([]string, length)
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestEveryDraftIsValidAndFitsItsSample(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		document := randomList(1+r.IntN(4), randomWriter(r, 0))
		if draft, err := checkDraft(t.Context(), t.TempDir(), document); err != nil {
			t.Fatalf("seed %d: %v\n%.2000s\n%.3000s", seed, err, document, draft)
		}
	}
}

func TestDraftsOfExtremeShapes(t *testing.T) {
	n := 0
	member := func() string { n++; return fmt.Sprintf(`"field_%c%c%c":1.5`, 'a'+n%26, 'a'+n/26%26, 'a'+n/676) }
	wide := "{" + strings.Trim(randomList(1500, member), "[]") + "}"
	for name, document := range map[string]string{
		"wide":        "[" + wide + "]",
		"wide inside": `[{"id":1,"inside":` + wide + "}]",
		"deep lists":  "[" + strings.Repeat(`{"a":[`, 100) + `{"b":1}` + strings.Repeat("]}", 100) + "]",
		"long keys":   "[" + strings.Repeat(`{"id":"`+strings.Repeat("k", 120)+`","a":[`, 20) + strings.Repeat("]}", 20) + "]",
		"scalars":     `[1,2,null]`,
		"arrays":      `[[1,2],[3]]`,
		"mixed":       `[{"a":1},2,[3]]`,
	} {
		if draft, err := checkDraft(t.Context(), t.TempDir(), document); err != nil {
			t.Errorf("%s: %v\n%.2000s", name, err, draft)
		}
	}
}

// checkDraft requires a valid, formatted draft whose every path matches, and whose every row arrives.
func checkDraft(ctx context.Context, dir, document string) (draft []byte, err error) {
	sample := filepath.Join(dir, "sample.json")
	if err := os.WriteFile(sample, []byte(document), 0o600); err != nil {
		return nil, err
	}
	e := &Engine{Providers: filesOnly{}, Secrets: &secret.Set{}}
	found, err := e.Discover(ctx, DiscoverOptions{Target: sample, Dir: dir, Pages: 1})
	if err != nil {
		return nil, err
	}
	draft = found.Draft.HCL()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), draft, 0o600); err != nil {
		return nil, err
	}
	var diagnostics []config.Diagnostic
	if e.Config, diagnostics = config.Load(config.Options{Dir: dir, Secrets: e.Secrets}); len(diagnostics) > 0 {
		return draft, fmt.Errorf("%+v", diagnostics)
	}
	if formatted, _ := config.Format("main.hcl", draft); string(formatted) != string(draft) {
		return draft, fmt.Errorf("it is formatted as\n%s", formatted)
	}
	rows := map[string]int{}
	for _, field := range found.Fields {
		rows[field.Table] = field.Rows
	}
	for label, want := range rows {
		preview, err := e.Preview(ctx, "table."+label, 0, false)
		if err != nil {
			return draft, err
		}
		if len(preview.Rows) != want || len(preview.Misfits)+len(preview.Unmatched) > 0 {
			return draft, fmt.Errorf("%s has %d rows of %d, misfits %v and unmatched %q", label, len(preview.Rows), want, preview.Misfits, preview.Unmatched)
		}
	}
	return draft, nil
}
