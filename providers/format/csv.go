package format

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/decant/decant/providers/format/internal/csvfile"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/table"
)

// ErrCutOff is wrapped by the Flaw of a short line in which the file stops.
var ErrCutOff = table.ErrCutOff

type csvFormat struct{}

func (csvFormat) describe() description {
	return description{
		name: CSV, resembles: looksLikeCSV, syntax: headerPaths{},
		Traits: Traits{Paths: Headers, Argument: "csv", Streams: true, MayBeEmpty: true},
	}
}

func (csvFormat) contradicts(head string) bool {
	return strings.HasPrefix(head, "<?xml") || strings.HasPrefix(strings.TrimLeft(head, "[ \r\n\t"), `{"`)
}

func (csvFormat) open(in content, o Options) (reader, error) {
	settings := csvfile.Settings{Settings: o.tableSettings(), Delimiter: o.Delimiter, Quote: o.Quote}
	read := func(turn *limit.Turn) (*table.Table, error) {
		return settings.Open(in.lines(settings.Quoting(), turn), turn)
	}
	return &tableReader{in, read, o.KeepsRagged}, nil
}

func (o Options) checkCSV() error {
	switch {
	case slices.Contains([]rune{'"', '\r', '\n', utf8.RuneError}, o.Delimiter):
		return fmt.Errorf("%q cannot be a CSV delimiter", o.Delimiter)
	case o.Quote == nil || *o.Quote == 0:
	case *o.Quote >= utf8.RuneSelf || strings.ContainsRune(csvfile.Delimiters+"\r\n "+string(o.Delimiter), *o.Quote):
		return fmt.Errorf("%q cannot quote CSV fields", *o.Quote)
	}
	return nil
}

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
