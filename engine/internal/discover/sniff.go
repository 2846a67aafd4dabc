package discover

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers/format"
)

// Sniff tells the format from the start of a body. Its name and content type
// only settle what the text leaves open, as servers often get them wrong.
func Sniff(head, name, contentType string) (format.Name, error) {
	head = strings.TrimSpace(head)
	start := strings.ToLower(head[:min(len(head), 512)])
	said := strings.ToLower(name + " " + contentType)
	line, rest, _ := strings.Cut(head, "\n")
	switch {
	case head == "":
		return "", errors.New("it is empty, so there are no fields to find")
	case head[0] == '<' && (strings.Contains(start, "<html") || strings.Contains(start, "<!doctype html")):
		return "", errors.New("it is a web page, not data; use the API's own URL, and -token-env or -header if the page asks you to sign in")
	case head[0] == '<':
		return format.XML, nil
	case head[0] == '{' || head[0] == '[' && !strings.Contains(said, "csv"):
		if (rest != "" || strings.Contains(said, "ndjson") || strings.Contains(said, ".jsonl")) && gjson.Valid(line) {
			return format.NDJSON, nil
		}
		return format.JSON, nil
	case strings.Contains(said, "csv") || strings.Contains(said, ".tsv") || looksDelimited(head):
		return format.CSV, nil
	}
	return format.Text, nil
}

// looksDelimited reports whether most of the first lines hold one separator equally often.
func looksDelimited(head string) bool {
	const enough = 20
	lines := strings.SplitN(head, "\n", enough+1)
	lines = lines[:min(len(lines), enough)]
	for _, separator := range []string{",", ";", "\t", "|"} {
		linesWith := map[int]int{}
		for _, line := range lines {
			if n := strings.Count(line, separator); n > 0 {
				if linesWith[n]++; linesWith[n] >= max(2, len(lines)/2) {
					return true
				}
			}
		}
	}
	return false
}
