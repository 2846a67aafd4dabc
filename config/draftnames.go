package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// DeclaredNames returns the labels in dir's configuration by type of block, so
// that a draft can avoid them. Those of tables include their literal names.
// It needs no variables, and makes what it can of files with mistakes.
func DeclaredNames(dir string) (map[string][]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	names := map[string][]string{}
	for _, entry := range entries {
		if entry.IsDir() || !strings.HasSuffix(entry.Name(), ".hcl") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		source, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		file, _ := hclsyntax.ParseConfig(source, entry.Name(), hcl.InitialPos)
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if len(block.Labels) == 0 {
				continue
			}
			names[block.Type] = append(names[block.Type], block.Labels[len(block.Labels)-1])
			if argument := block.Body.Attributes["name"]; argument != nil {
				if name, diags := argument.Expr.Value(nil); !diags.HasErrors() && name.Type() == cty.String && !name.IsNull() {
					names[block.Type] = append(names[block.Type], name.AsString())
				}
			}
		}
	}
	return names, nil
}
