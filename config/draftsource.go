package config

import (
	"fmt"
	"strings"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/hcltext"
)

const (
	// draftLookback allows for records that show late, and for a filter that leaves out the cursor's own time.
	draftLookback = "5m"
	draftSweep    = "7d"
)

// urlLiteral writes a URL, or the start of one, with references for its secrets and control columns.
func (s *DraftSource) urlLiteral(url string) string {
	references := []string{}
	for _, part := range s.InPath {
		references = append(references, hcltext.Escape(part.Value), "${"+envCall(part.Env)+"}")
	}
	if control := s.More.Control; control != nil {
		url = strings.ReplaceAll(url, "${", "%24{") // or the $ would escape the reference after it
		for _, each := range control.InURL {
			value := hcltext.Reference("each", each.Column)
			if each.InQuotes {
				value = fmt.Sprintf(`replace(%s, "'", "''")`, value)
			}
			references = append(references, each.Marker, "${"+value+"}")
		}
	}
	return `"` + strings.NewReplacer(references...).Replace(hcltext.Escape(url)) + `"`
}

// urlExpression begins with the base, if there is one.
func (s *DraftSource) urlExpression() string {
	base := s.More.Base
	rest, hasBase := strings.CutPrefix(s.URL, base.URL)
	switch {
	case base.URL == "" || !hasBase:
		return s.urlLiteral(s.URL)
	case rest == "":
		return hcltext.Reference(base.Root, base.Name)
	}
	return `"${` + hcltext.Reference(base.Root, base.Name) + "}" + s.urlLiteral(rest)[1:]
}

func (s *DraftSource) localsBlock() string {
	return fmt.Sprintf("locals { %s = %s }\n", s.More.Base.Name, s.urlLiteral(s.More.Base.URL))
}

func controlBlock(c *drafting.Control) string {
	var b draftBody
	b.set("table", hcltext.Reference("table", c.Table))
	b.list("key", c.Key)
	return b.block("control")
}

func cursorBlock(c *drafting.Cursor) string {
	var b draftBody
	b.Text("path", c.Path)
	b.Text("initial", c.Initial)
	b.Text("lookback", draftLookback)
	b.Text("sweep_every", draftSweep)
	return commentLine("Most runs ask only for what has changed. A sweep reads everything again, and only that sees deletions.") + b.block("cursor")
}

// cursorParam is the line of query that sends the cursor, if there is one.
func cursorParam(c *drafting.Cursor) string {
	if c == nil {
		return ""
	}
	value := "cursor.value"
	if c.Prefix != "" {
		value = "cursor.value == null ? null : " + hcltext.Template(c.Prefix, "cursor.value")
	}
	return hcltext.Quote(c.Param) + " = " + value + "\n"
}
