package config

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestDeclaredNamesReadsTheFilesThatLoadReads(t *testing.T) {
	dir := writeFiles(t, `table "a" { name = "named" }
-- B.HCL --
table "b" {}
-- .hidden.hcl --
table "hidden" {}
`)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`table "c" {}`)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"c.hcl": wide, "d.hcl": "# Z\xfcrich\ntable \"d\" {}"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	names, err := DeclaredNames(dir)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "tables", names["table"], []string{"b", "c", "d", "a", "named"})
}
