package config

import (
	"slices"
	"strings"

	"github.com/decant/decant/providers/format"
)

func (b *block) condition() format.Condition {
	c := format.Condition{Path: b.Path("path"), Equals: b.Texts("equals")}
	if b.schema.Argument("header") != nil {
		c.Header = b.Text("header")
		b.ExactlyOne("path", "header")
	}
	if b.attribute("equals") != nil && b.Sure("equals") && len(c.Equals) == 0 {
		b.Invalid("equals", `This needs at least one value that is not null; to test for null, write "null". Without equals, the condition holds for any value that is not null or empty.`)
	}
	return c
}

// readConditions follows the steps of a job, whose answers they may be written for.
func (s *sourceBlock) readConditions() {
	h, own := s.HTTP, s.Format.Format
	others := s.envelopeFormat()
	if h.Start != nil {
		others = append(others, h.Start.Format.Format)
	}
	hasPollURL := h.Poll != nil && h.Poll.Request != nil
	if hasPollURL {
		others = append(others, h.Poll.Format.Format)
	}
	if own.Traits().Paths == format.Headers {
		others = append(others, format.JSON) // in which an API that exports tables sends its errors
	}
	others = slices.DeleteFunc(others, func(n format.Name) bool { return n.Traits().Paths == own.Traits().Paths })
	h.FailWhen, h.RetryWhen = s.conditions("fail_when", others), s.conditions("retry_when", others)
	if hasPollURL && h.Poll.Format.Format != own {
		others = append(others, h.Poll.Format.Format) // a path for a JSON poll must not also match a line of NDJSON
	}
	h.IgnoreWhen = s.conditions("ignore_when", others)
}

func (s *sourceBlock) conditions(name string, foreign []format.Name) (all []format.Condition) {
	for _, b := range s.all(name) {
		b.foreign = foreign
		all = append(all, b.condition())
	}
	return all
}

// envelopeFormat lists the format around the document, if unwrap gives it one with other paths.
func (s *sourceBlock) envelopeFormat() []format.Name {
	if unwrap := s.Format.Unwrap; unwrap != nil && unwrap.Foreign().Traits().Paths != s.Format.Format.Traits().Paths {
		return []format.Name{unwrap.Foreign()}
	}
	return nil
}

// formatOfPath tells JSON from XML by how a path from the document's root begins. It is empty for any other path.
func formatOfPath(text string) format.Name {
	switch {
	case strings.HasPrefix(text, "/"):
		return format.XML
	case strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$["):
		return format.JSON
	}
	return ""
}

// readUnwrap reads a path into the response itself, whatever the format of the document inside it.
func (s *sourceBlock) readUnwrap() {
	text := s.written(s.declared("unwrap"))
	envelope := formatOfPath(text)
	if text == "$" {
		envelope = format.JSON
	}
	switch {
	case text == "" || !s.Sure("namespaces"):
	case envelope == "":
		s.Invalid("unwrap", `This must be a JSON path such as "$.d", or an XML path such as "/string".`)
	case s.Format.Stream:
		s.Invalid("stream", "With unwrap, the response is read whole. Remove stream.")
	default:
		var err error
		s.Format.Unwrap, err = s.Format.ParseForeignPath(envelope, text)
		s.check("unwrap", err)
	}
}
