package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/nesting"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
)

var (
	lineEndings   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	heredocMarker = lazy.Regexp(`(<<-?\w+)[ \t]+(\r?\n)`)
	// blockHeader also matches comments, so as to pass over the headers in them.
	blockHeader = lazy.Regexp(`(?m)^[ \t]*(?:/\*(?s:.*?)\*/|(` + strings.Join(language.Names(kinds.Language), "|") + `)(?:[ \t]+"|[ \t]*\{))`)
)

// trimHeredocMarkers removes the invisible spaces that HCL refuses after <<EOT.
func trimHeredocMarkers(text string) string { return heredocMarker.ReplaceAllString(text, "$1$2") }

// parse returns the blocks whose structure is sound, and whether that is all of them.
func (r *report) parse(name, text string) (body *hclsyntax.Body, whole bool) {
	// A checkout on Windows must mean the same, heredocs included. The last
	// line break lets a heredoc end the file.
	text = strings.TrimSuffix(lineEndings.Replace(trimHeredocMarkers(text)), "\n") + "\n"
	r.files[name] = text
	if err := nesting.CheckHCL(text, nesting.File); err != nil {
		r.fail(hcl.Range{}, "Nested too deeply", "%s: %v.", name, err)
		return new(hclsyntax.Body), false
	}
	reported := len(r.found)
	if body := r.parsePart(name, text, hcl.InitialPos); body != nil {
		return body, true
	}

	// HCL's parser loses its way after a mistake, so start it afresh at each block.
	r.found, body = r.found[:reported], new(hclsyntax.Body)
	start := hcl.InitialPos
	var ends []int
	for _, match := range blockHeader.FindAllStringSubmatchIndex(text, -1) {
		if isHeader := match[2] >= 0; isHeader {
			ends = append(ends, match[0])
		}
	}
	for _, end := range append(ends, len(text)) {
		part := text[start.Byte:end]
		// Cut from a heredoc or comment, a part may be deeper than the whole.
		if nesting.CheckHCL(part, nesting.File) != nil {
			break
		}
		if parsed := r.parsePart(name, part, start); parsed != nil {
			body.Blocks = append(body.Blocks, parsed.Blocks...)
		}
		start.Byte, start.Line = end, start.Line+strings.Count(part, "\n")
	}
	if len(r.found) == reported { // sound only when cut up
		r.parsePart(name, text, hcl.InitialPos)
	}
	return body, false
}

// parsePart returns nil for text whose structure is in doubt.
func (r *report) parsePart(name, text string, start hcl.Pos) *hclsyntax.Body {
	file, diags := hclsyntax.ParseConfig([]byte(text), name, start)
	escapeLine := 0
	for _, d := range diags {
		at := hcl.Range{Filename: name, Start: start}
		if d.Subject != nil {
			at = *d.Subject
		}
		switch d.Summary {
		case "Attribute redefined":
			r.fail(at, "Duplicate argument", "%s", d.Detail)
		case "Invalid escape sequence":
			if at.Start.Line != escapeLine {
				r.fail(at, d.Summary, `A backslash begins an escape in quoted text. Write it twice (\\), or use / in a path.`)
			}
			escapeLine = at.Start.Line
		default: // whatever follows is likely an echo of this one
			r.fail(at, d.Summary, "%s", d.Detail)
			return nil
		}
	}
	return file.Body.(*hclsyntax.Body)
}
