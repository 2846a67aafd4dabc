package render

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/config/internal/expr"
)

// Brackets, unlike backslashes, escape on Windows too.
var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")

// GlobLiteral returns the pattern that matches only text.
func GlobLiteral(text string) string {
	if !os.IsPathSeparator('\\') {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return globEscaper.Replace(text)
}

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
	pattern := escapeData(v, GlobLiteral)
	if !doublestar.ValidatePathPattern(pattern) {
		return "", errors.New("this is not a valid glob; check its brackets and braces")
	}
	return pattern, nil
}
