// Package flow lists sources and tables as the nodes of a diagram.
package flow

import (
	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
)

// Node is a source or a table.
type Node struct {
	Address string
	// From has the sources that load before a source, or the one node that fills a table.
	From []string
	// Role is a table's mode, or "child", "rejects" or "history". A source has none.
	Role string
}

// IsSource tells a source from a table.
func (n Node) IsSource() bool { return n.Role == "" }

// Nodes lists each source, followed by its tables. A node comes after those in its From.
func Nodes(sources []*config.Source) (nodes []Node) {
	for _, source := range sources {
		nodes = append(nodes, Node{Address: source.Address(), From: each.Map(source.DependsOn, (*config.Source).Address)})
		for _, table := range source.Tables {
			from, role := source.Address(), string(table.Mode)
			switch {
			case table.IsRejects:
				role = "rejects"
			case table.Parent != nil:
				from, role = table.Parent.Address(), "child"
			}
			nodes = append(nodes, Node{table.Address(), []string{from}, role})
			if table.History != nil {
				nodes = append(nodes, Node{table.History.Address(), []string{table.Address()}, "history"})
			}
		}
	}
	return nodes
}
