package config

import (
	"os"
	"path/filepath"
	"testing"
)

// Run it with -fuzzminimizetime=1x. Otherwise the fuzzer spends a minute on
// shrinking each new input, and counts no executions meanwhile.
func FuzzLoad(f *testing.F) {
	for _, seed := range mutationSeeds(f) {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if config, diags := Load(Options{Dir: dir, ValidateOnly: true}); config == nil && len(diags) == 0 {
			t.Error("refused without a reason")
		}
		if formatted, diags := Format("main.hcl", []byte(text)); len(diags) == 0 {
			if _, diags := Format("main.hcl", formatted); len(diags) > 0 {
				t.Errorf("formatting broke the file:\n%s", spell(diags...))
			}
		}
	})
}
