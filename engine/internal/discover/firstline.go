package discover

import (
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// A verdict says what the first line of a table is.
type verdict uint8

const (
	isHeader verdict = iota
	isRecord
	mayBeEither // it is words above words, and is taken for the header
)

const eitherNote = "The first line was taken for the header, though it could be a record. If it is one, draft again with -no-header."

var (
	year = lazy.Regexp(`^(19|20)\d\d$`)
	// Words that name a column, and are seldom its value.
	columnWords = vocabularyOf("id name code key type status title description email country city category label value date")
)

// judgeFirstLine compares each field of the first line with the column below it.
func judgeFirstLine(lines [][]tree.Node) verdict {
	if len(lines) == 0 {
		return isRecord
	}
	asRecord, asHeader := false, false
	for i, first := range lines[0] {
		text, below := strings.TrimSpace(first.Value.Text), columnOf(lines[1:], i)
		switch {
		case text == "":
		case year.MatchString(text) && len(below) > 0 && !slices.ContainsFunc(below, year.MatchString):
			asHeader = true
		case isTyped(below) && !isTyped(append(below, text)):
			return isHeader
		case isTyped(below), first.Value.Kind != schema.Text, slices.Contains(below, text), looksLikeValue(text):
			asRecord = true
		case columnWords.ends(text), len(below) > 0 && countDigits(text) == 0 && !slices.ContainsFunc(below, lacksDigits):
			asHeader = true
		}
	}
	switch {
	case asRecord && !asHeader:
		return isRecord
	case asHeader && !asRecord, len(lines) == 1:
		return isHeader
	}
	return mayBeEither
}

// columnOf returns the filled fields at a position.
func columnOf(lines [][]tree.Node, i int) (texts []string) {
	for _, line := range lines {
		if i < len(line) && strings.TrimSpace(line[i].Value.Text) != "" {
			texts = append(texts, strings.TrimSpace(line[i].Value.Text))
		}
	}
	return texts
}

// isTyped reports whether texts are all numbers, all dates or the like.
func isTyped(texts []string) bool {
	var column profile
	for _, text := range texts {
		column.add(schema.Raw{Kind: schema.Text, Text: text}, "", true)
	}
	isNumber := !column.point.ruledOut || !column.comma.ruledOut
	return column.filled > 0 && (isNumber || len(column.dates) > 0 || !column.notBit || !column.notGUID || !column.notClock)
}

func looksLikeValue(text string) bool {
	isAddress := strings.Index(text, "@") > 0 && strings.Contains(text, ".") && !strings.ContainsFunc(text, unicode.IsSpace)
	return isAddress || strings.Contains(text, "://")
}

func lacksDigits(text string) bool { return countDigits(text) == 0 }
