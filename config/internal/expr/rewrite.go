package expr

import (
	"slices"
	"strings"

	"github.com/decant/decant/providers/schema"
)

// blends reports whether a function over the first argument would mix data into authored text.
func (c call) blends() bool {
	return derived(c.args...).Origin >= Data &&
		slices.ContainsFunc(c.args[0].Pieces(), func(piece Value) bool { return piece.Origin < Data && piece.Kind != schema.Nested })
}

// changeCase keeps a template's pieces apart, so that its data can still be escaped.
func changeCase(change func(string) string) func(call) (Value, error) {
	return func(c call) (Value, error) {
		whole, err := c.library()
		if err != nil || !c.blends() {
			return whole, err
		}
		pieces := slices.Clone(c.args[0].Pieces())
		for i, piece := range pieces {
			if piece.Known() {
				pieces[i].Text = change(piece.Text)
			}
		}
		return join(pieces), nil
	}
}

// replace keeps the pieces apart too, unless it is given a regular expression or a match spans pieces.
func (c call) replace() (Value, error) {
	whole, err := c.library()
	subject, old, replacement := c.args[0], c.args[1], c.args[2]
	if err != nil || !c.blends() || !old.IsPlain() || old.Text == "" || isRegex(old.Text) {
		return whole, err
	}
	var pieces []Value
	for _, piece := range subject.Pieces() {
		switch {
		case !piece.Known() || !strings.Contains(piece.Text, old.Text):
			pieces = append(pieces, piece)
		case piece.Origin >= Data:
			changed := derived(piece, replacement)
			if replacement.Known() {
				changed.Kind, changed.Text = schema.Text, strings.ReplaceAll(piece.Text, old.Text, replacement.Text)
			}
			pieces = append(pieces, changed)
		default:
			for i, text := range strings.Split(piece.Text, old.Text) {
				if i > 0 {
					pieces = append(pieces, replacement)
				}
				piece.Text = text
				if text != "" {
					pieces = append(pieces, piece)
				}
			}
		}
	}
	v := join(pieces)
	if v.Known() && v.Text != strings.ReplaceAll(subject.Text, old.Text, replacement.Text) {
		return whole, nil
	}
	return v, nil
}
