// Package glob escapes text for the patterns that match files and blobs.
package glob

import (
	"os"
	"strings"
)

var (
	// On Windows a backslash separates folders, so only brackets can escape.
	onWindows = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")
	// doublestar looks for braces before brackets, so they need a backslash too.
	elsewhere = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", `[\{]`, "}", `[\}]`, `\`, `\\`)
)

// Literal returns the pattern that matches only text.
func Literal(text string) string {
	if os.IsPathSeparator('\\') {
		return onWindows.Replace(text)
	}
	return elsewhere.Replace(text)
}
