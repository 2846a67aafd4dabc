package discover

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// Parts of a path that say nothing about the records.
	fillerWords = vocabularyOf("api rest list search all export index json xml csv query data latest")
	extensions  = regexp.MustCompile(`(?i)(\.(json|jsonl|ndjson|xml|csv|tsv|txt|gz|gzip|zip|php|aspx?|svc|list))+$`)
	version     = regexp.MustCompile(`^[vV]?[\d.]+$`)
	hostLike    = regexp.MustCompile(`^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?/`)
)

// Unnamed is the name of records that nothing names.
const Unnamed = "data"

// NameOfURL is the last part of u that names something, and is not an id or a key.
func NameOfURL(u *url.URL, environ []string) string {
	for _, part := range slices.Backward(strings.Split(u.Path, "/")) {
		part, _, _ = strings.Cut(extensions.ReplaceAllString(part, ""), "(")
		if squash(part) != "" && !fillerWords.names(part) && !version.MatchString(part) && !isGUID(part) && !looksRandom(part) && !isHeldAsSecret(part, environ) {
			return part
		}
	}
	return Unnamed
}

// NameOfFile is a file's name without its date, number or wildcard, else its folder's.
func NameOfFile(file string) string {
	for _, part := range slices.Backward(strings.Split(file, "/")) {
		named := slices.DeleteFunc(words(extensions.ReplaceAllString(part, "")), func(word string) bool { return countDigits(word) == len(word) })
		if len(named) > 0 {
			return strings.Join(named, "_")
		}
	}
	return Unnamed
}

// LooksLikeHost reports whether text may be a URL without its scheme.
func LooksLikeHost(text string) bool { return hostLike.MatchString(text) }
