package discover

import (
	"errors"
	"iter"
	"strings"

	"github.com/decant/decant/providers/format"
)

// sniff tells the format from the start of a body. Its name and content type
// only settle what the text leaves open, as servers often get them wrong.
func sniff(head, name, contentType string) (format.Name, error) {
	head = strings.TrimSpace(head)
	if head == "" {
		return "", errors.New("it is empty, so there are no fields to find")
	}
	start := strings.ToLower(head[:min(len(head), 512)])
	if head[0] == '<' && (strings.Contains(start, "<html") || strings.Contains(start, "<!doctype html")) {
		return "", errors.New("it is a web page, not data; use the API's own URL, and -token-env or -header if the page asks you to sign in")
	}
	label := strings.ToLower(name + " " + contentType)
	for _, f := range format.Names() {
		if resembles := format.Name(f).Notation().Resembles; resembles != nil && resembles(head, label) {
			return format.Name(f), nil
		}
	}
	return format.Text, nil
}

// recordsIn yields the records that can be read from the start of a document.
func recordsIn(head string, o format.Options) iter.Seq[string] {
	return func(yield func(string) bool) {
		for document, err := range format.Open(format.Input{Body: strings.NewReader(head)}, o) {
			if err != nil {
				return
			}
			for text, err := range document.Records() {
				if err != nil || !yield(text) {
					return
				}
			}
		}
	}
}
