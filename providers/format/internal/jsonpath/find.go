package jsonpath

import "github.com/decant/decant/providers/format/internal/jsonscan"

// Find returns the first value that steps lead to from i, or "". With accept it
// returns the first that this takes, and also tries an object in the place of a
// list as its lone element.
func Find(t *jsonscan.Text, i int, steps []Step, accept func(token string) bool) (token string) {
	if len(steps) == 0 {
		token = t.S[i:t.End(i)]
		if accept == nil || accept(token) {
			return token
		}
		return ""
	}
	step := &steps[0]
	step.Each(t, i, func(c Child) bool {
		token = Find(t, c.Start, steps[1:], accept)
		return token == ""
	})
	if token != "" || accept == nil || !step.Many() || len(steps) == 1 || !step.IsLone(t, i, Expected{Whole: true}.Then(steps[1:])) {
		return token
	}
	if !step.Passes(t.S[i:t.End(i)]) {
		return ""
	}
	return Find(t, i, steps[1:], accept)
}

// FirstIn returns the first value that steps lead to from the start of a value, or "".
func FirstIn(value string, steps []Step) string { return Find(&jsonscan.Text{S: value}, 0, steps, nil) }
