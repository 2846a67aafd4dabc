package xlsxfile

import (
	"archive/zip"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/format/internal/limit"
)

// A workbook keeps each distinct text once, in a list that cells point into. So that list must be held.
const (
	mostSharedBytes = 128 << 20 // as XML
	mostSharedTexts = 3_000_000
)

var errSharedTexts = errors.New("the workbook's distinct texts pass the limit of 128 MiB, or of 3,000,000 in number; split it, or save the sheet as CSV")

func readSharedTexts(file *zip.File, turn *limit.Turn) (texts []string, err error) {
	if file.UncompressedSize64 > mostSharedBytes {
		return nil, errSharedTexts
	}
	if file.UncompressedSize64 > limit.LargeRecord {
		turn.Take()
	}
	p := openPart(file)
	for name := range p.children() {
		if len(texts) == mostSharedTexts {
			return nil, errSharedTexts
		}
		if name == "si" {
			texts = append(texts, p.richText())
		}
	}
	return texts, p.finish()
}

// richText joins the runs of the text just entered, without its phonetic hints.
func (p *part) richText() string {
	var text []byte
	for name := range p.children() {
		switch name {
		case "t":
			text = p.appendText(text)
		case "r":
			for name := range p.children() {
				if name == "t" {
					text = p.appendText(text)
				}
			}
		}
	}
	return unescape(string(text))
}

var escapes = lazy.Regexp(`(_x[[:xdigit:]]{4}_)+`)

// unescape restores the characters that XML cannot hold, which are written like _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
