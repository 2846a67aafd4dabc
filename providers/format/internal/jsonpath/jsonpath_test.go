package jsonpath

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	reference "github.com/theory/jsonpath"

	"github.com/decant/decant/providers/format/internal/jsonscan"
)

func all(t *jsonscan.Text, at int, steps []Step) (tokens []string) {
	if len(steps) == 0 {
		return []string{t.S[at:t.End(at)]}
	}
	steps[0].Each(t, at, func(c Child) bool {
		tokens = append(tokens, all(t, c.Start, steps[1:])...)
		return true
	})
	return tokens
}

// The library compares through float64, and takes a <= a for false when a is missing.
var unlikeReference = regexp.MustCompile(`\d{15}|[eE][+-]?\d\d|[<>]=`)

// Whatever both parsers accept must select the same values.
func FuzzAgainstLibrary(f *testing.F) {
	const document = `{"a":[{"b":1,"c":"x"},{"b":2.5,"c":["y"]},{"c":null},3,"x"],"b":{"a":true,"b":{"b":1},"é'":[]}}`
	for _, seed := range []string{
		"$", "$.a[-1]", "$.a[*].c", `$['b']["é'"]`, `$.b['\u00e9\'']`, "$.*.*", "$.a[1:-1]", "$.a[?@.b > 1 || !@.b].c",
		"$.a[?(@.c == 'x' && @.b != 2)]", "$.*[?@[?@ == 1]]", "$.a[?@.c == @.d]", "$.a[?@ < 'y']", "$..a", "$..*", "$..[0]", "$.a..[?@.b]", "$..b..b", "$.a[", "../a", "@.a",
	} {
		f.Add(seed)
	}
	var decoded any
	if err := json.Unmarshal([]byte(document), &decoded); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if err != nil {
			return
		}
		got := all(&jsonscan.Text{S: document}, 0, path.Steps)
		theirs, err := reference.Parse(text)
		if err != nil || unlikeReference.MatchString(text) {
			return
		}
		var want []string
		for _, value := range theirs.Select(decoded) {
			token, _ := json.Marshal(value)
			want = append(want, string(token))
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", text, got, want)
		}
	})
}

func FuzzCompareNumbers(f *testing.F) {
	for _, pair := range [][2]string{
		{"9007199254740993", "9007199254740992"}, {"0.10", "1e-1"}, {"-0", "0.0"}, {"-2", "-10"}, {"1200", "1.2E+3"}, {"0.001", "-5"},
		{"123456789012345678901234567890.1", "123456789012345678901234567890.10001"},
	} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var exact [2]big.Rat
		for i, text := range []string{a, b} {
			end, ok := jsonscan.Number(text, 0)
			if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); !ok || end < len(text) || len(exponent) > 4 {
				return
			}
			exact[i].SetString(text)
		}
		if got, want := compareNumbers(a, b), exact[0].Cmp(&exact[1]); got != want {
			t.Fatalf("%s against %s: got %d, want %d", a, b, got, want)
		}
	})
}
