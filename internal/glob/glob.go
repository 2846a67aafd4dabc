// Package glob escapes text for the patterns that match files and blobs.
package glob

import (
	"os"
	"strings"
)

// Brackets, unlike backslashes, escape on Windows too.
var escaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")

// Literal returns the pattern that matches only text.
func Literal(text string) string {
	if !os.IsPathSeparator('\\') {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return escaper.Replace(text)
}
