package format

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/providers/format/internal/csvfile"
)

// These tell the formats that have no signature apart, by their start and their label.

func looksLikeJSON(head, label string) bool {
	return beginsAsJSON(head, label) && !looksLikeNDJSON(head, label)
}

func looksLikeNDJSON(head, label string) bool {
	line, rest, _ := strings.Cut(head, "\n")
	hasLines := rest != "" || strings.Contains(label, "ndjson") || strings.Contains(label, ".jsonl")
	return beginsAsJSON(head, label) && hasLines && gjson.Valid(line)
}

func beginsAsJSON(head, label string) bool {
	return head[0] == '{' || head[0] == '[' && !strings.Contains(label, "csv")
}

func looksLikeXML(head, _ string) bool { return head[0] == '<' }

// looksLikeCSV believes the label, or else that most of the first lines hold one separator equally often.
func looksLikeCSV(head, label string) bool {
	const enough = 20
	lines := strings.SplitN(head, "\n", enough+1)
	lines = lines[:min(len(lines), enough)]
	for _, separator := range csvfile.Delimiters {
		linesWith := map[int]int{}
		for _, line := range lines {
			n := strings.Count(line, string(separator))
			linesWith[n]++
			if n > 0 && linesWith[n] >= max(2, len(lines)/2) {
				return true
			}
		}
	}
	return strings.Contains(label, "csv") || strings.Contains(label, ".tsv")
}
