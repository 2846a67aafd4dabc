// Package complaint recognises the place where a document reports an error.
package complaint

import "strings"

// IsName reports whether a member, element or field is named for errors.
func IsName(name string) bool {
	return strings.EqualFold(name, "error") || strings.EqualFold(name, "errors")
}

// IsValue reports whether text says that something went wrong. APIs that always
// send the member leave it empty, false or 0 when nothing did.
func IsValue(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && text != "0" && !strings.EqualFold(text, "false")
}
