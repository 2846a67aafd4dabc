package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/config/internal/nesting"
)

// DeclaredNames returns the labels in dir's configuration by type of block, so
// that a draft can avoid them. Those of tables include their literal names.
// It needs no variables, and makes what it can of files with mistakes.
func DeclaredNames(dir string) (map[string][]string, error) {
	files, _, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	names := map[string][]string{}
	for _, filename := range files {
		source, err := os.ReadFile(filepath.Join(dir, filename))
		if err != nil {
			return nil, err
		}
		if text, err := decodeText(source); err == nil { // else its labels may still be legible
			source = []byte(text)
		}
		if err := nesting.CheckHCL(string(source), nesting.File); err != nil {
			return nil, fmt.Errorf("%s: %w", filename, err)
		}
		file, _ := hclsyntax.ParseConfig(source, filename, hcl.InitialPos)
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if block.Type == "locals" {
				names[block.Type] = slices.AppendSeq(names[block.Type], maps.Keys(block.Body.Attributes))
			}
			if len(block.Labels) == 0 {
				continue
			}
			names[block.Type] = append(names[block.Type], block.Labels[len(block.Labels)-1])
			if name := constantText(block.Body, "name"); name != "" {
				names[block.Type] = append(names[block.Type], name)
			}
		}
	}
	return names, nil
}
