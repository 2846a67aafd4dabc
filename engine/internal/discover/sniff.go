package discover

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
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

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// lacksHeader reports whether the first line of a table is a record: above every
// column of numbers or dates it has one more of them, and not just a year.
func lacksHeader(head string, f format.Name) bool {
	const enough = 100
	var lines [][]tree.Node
	for text := range recordsIn(head, format.Options{Format: f}) {
		lines = append(lines, slices.Collect(tree.JSON(text).Children()))
		if len(lines) == enough {
			break
		}
	}
	if len(lines) == 0 {
		return false
	}
	alike := 0
	for i, first := range lines[0] {
		var column profile
		for _, line := range lines {
			if i < len(line) {
				column.add(line[i].Value, "", true)
			}
		}
		if column.column("", true).Type.IsText() || first.Name == "" {
			continue
		}
		column.add(schema.Raw{Kind: schema.Text, Text: first.Name}, "", true)
		if column.column("", true).Type.IsText() {
			return false
		}
		if !year.MatchString(first.Name) {
			alike++
		}
	}
	return alike > 0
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
