package jsonpath

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	reference "github.com/theory/jsonpath"

	"github.com/decant/decant/providers/format/internal/jsonscan"
)

// Why the parser is not that of github.com/theory/jsonpath. Once this test
// fails, look at the library again.
func TestTheLibraryLosesWhatPathsSay(t *testing.T) {
	for _, pair := range [][2]string{
		{"$[?@.price == 0.10000000000000000001]", "$[?@.price == 0.1]"},
		{"$.line.*", "$.line[*]"}, // only the second takes an object for a lone element
	} {
		if !reflect.DeepEqual(reference.MustParse(pair[0]), reference.MustParse(pair[1])) {
			t.Errorf("the library now tells %s from %s", pair[0], pair[1])
		}
	}
	for _, text := range []string{"$[?@.id == 18446744073709551615]", "$.order-id"} {
		if _, err := Parse(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if _, err := reference.Parse(text); err == nil {
			t.Errorf("the library now reads %s", text)
		}
	}
}

// The refusals of valid paths that docs/formats.md lists, and of indexes past 32 bits.
var unsupported = regexp.MustCompile(`several selectors|slice with a step|no functions|instead of \$|\d{10} is not a usable index`)

// The suite is cts.json of the jsonpath-standard/jsonpath-compliance-test-suite project.
func TestComplianceSuite(t *testing.T) {
	file := os.Getenv("DECANT_TEST_JSONPATH_CTS")
	if file == "" {
		t.Skip("NOT TESTED against the compliance suite: DECANT_TEST_JSONPATH_CTS does not name its cts.json")
	}
	var suite struct {
		Tests []struct {
			Selector string
			Invalid  bool `json:"invalid_selector"`
			Document json.RawMessage
			Result   []any
			Results  [][]any // where members may come in any order
		}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &suite); err != nil || len(suite.Tests) == 0 {
		t.Fatalf("%d cases: %v", len(suite.Tests), err)
	}
	counts := map[string]int{}
	for _, c := range suite.Tests {
		path, err := Parse(c.Selector)
		switch {
		case c.Invalid && err != nil:
			counts["invalid and refused"]++
		case c.Invalid:
			t.Errorf("%q is invalid, but was accepted", c.Selector)
		case err != nil && unsupported.MatchString(err.Error()):
			counts["unsupported and refused"]++
		case err != nil:
			t.Errorf("%q: %v", c.Selector, err)
		default:
			counts["followed"]++
			got := []any{}
			for _, token := range all(&jsonscan.Text{S: string(c.Document)}, 0, path.Steps) {
				var value any
				if err := json.Unmarshal([]byte(token), &value); err != nil {
					t.Fatal(err)
				}
				got = append(got, value)
			}
			if !slices.ContainsFunc(append(c.Results, c.Result), func(want []any) bool { return reflect.DeepEqual(got, want) }) {
				t.Errorf("%q: got %v, want %v%v", c.Selector, got, c.Result, c.Results)
			}
		}
	}
	t.Log(counts)
}
