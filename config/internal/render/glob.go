package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/glob"
)

// Glob returns a pattern in which data matches only itself.
func Glob(v expr.Value) (string, error) {
	if !v.Known() {
		return "", nil
	}
	if !v.IsPlain() {
		return "", fmt.Errorf("text is needed, and this is %s", v.Describe())
	}
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' }
	for _, piece := range v.Pieces()[1:] {
		if isData(piece) && slices.Contains(strings.FieldsFunc(piece.Text, isSeparator), "..") {
			return "", fmt.Errorf("%s would leave the folder that the path names; wrap the value in raw() to allow that", piece.Shown())
		}
	}
	pattern := escapeData(v, glob.Literal)
	if !doublestar.ValidatePathPattern(pattern) {
		return "", errors.New("this is not a valid glob; check its brackets and braces")
	}
	return pattern, nil
}
