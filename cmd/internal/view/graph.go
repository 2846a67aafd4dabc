package view

import (
	"strconv"
	"strings"

	"github.com/decant/decant/cmd/internal/flow"
	"github.com/decant/decant/config"
)

var mermaidEscapes = strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;")

// Graph prints sources, tables and the order between them as a Mermaid flowchart.
func (c *Console) Graph(cfg *config.Config) {
	p := c.page(&c.Out)
	p.line(plain, "flowchart LR")
	ids := map[string]string{} // a label could be one of Mermaid's keywords
	for i, node := range flow.Nodes(cfg.Sources) {
		id, label := "n"+strconv.Itoa(i+1), mermaidEscapes.Replace(c.Inline(node.Address))
		ids[node.Address] = id
		shape, arrow := `[("`+label+`")]`, "-->|"+node.Role+"|"
		if node.IsSource() {
			shape, arrow = `(["`+label+`"])`, "-.->|before|"
		}
		p.printf("  %s%s\n", id, shape)
		for _, from := range node.From {
			p.printf("  %s %s %s\n", ids[from], arrow, id)
		}
	}
	p.flush()
}
