// Package glob helps with the patterns that match files and blobs.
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

// Prefix is how every name that pattern matches begins.
func Prefix(pattern string) string { return pattern[:strings.IndexAny(pattern+"*", `*?[{\`)] }

// MayBeName reports whether pattern means only the file of that very name, if there is one, as "orders [1].csv" does.
func MayBeName(pattern string) bool { return !strings.ContainsAny(pattern, "*?") }
