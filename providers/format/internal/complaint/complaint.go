// Package complaint recognises the place where a document reports an error.
package complaint

import (
	"slices"
	"strings"
)

// IsName reports whether a member, element or field is named for errors.
func IsName(name string) bool {
	return strings.EqualFold(name, "error") || strings.EqualFold(name, "errors")
}

// IsValue reports whether text says that something went wrong. APIs that always
// send the member leave it empty, or say that all is well, when nothing did.
func IsValue(text string) bool {
	return !slices.ContainsFunc(allIsWell, func(word string) bool { return strings.EqualFold(strings.TrimSpace(text), word) })
}

var allIsWell = []string{"", "0", "200", "false", "ok", "success", "none", "no error", "no errors"}
