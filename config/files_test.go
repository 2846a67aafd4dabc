package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/providers"
)

func TestFilesSavedOnWindows(t *testing.T) {
	main := strings.ReplaceAll(valueColumn("local.note")+"variable \"city\" {}\nlocals {\n  note = <<-EOT \n    in\n    ${var.city}\n  EOT\n}", "\n", "\r\n")
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8":          unicode.UTF8.NewEncoder().String,
		"UTF-8 with BOM": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	} {
		dir := t.TempDir()
		for file, text := range map[string]string{"MAIN.HCL": main, "a.auto.vars.hcl": "city = \"Köln\"\r\n"} {
			encoded, err := encode(text)
			if err != nil || os.WriteFile(filepath.Join(dir, file), []byte(encoded), 0o600) != nil {
				t.Fatal("cannot write", file, err)
			}
		}
		config, diags := Load(Options{Dir: dir})
		if config == nil {
			t.Fatalf("%s: %s", name, spell(diags...))
		}
		if got := evaluate(t, config, providers.Scope{}).Text; got != "in\nKöln\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
	_, diags := loadText(t, "locals { city = \"K\xf6ln\" }", Options{})
	wantContains(t, spell(diags...), "main.hcl: its encoding", "save it as UTF-8")
}

func TestFormat(t *testing.T) {
	got, diags := Format("main.hcl", []byte("table \"t\" {\nsource=source.s # why\n    key =[\"a\",\"b\"]\n}\n"))
	if diff := cmp.Diff("table \"t\" {\n  source = source.s # why\n  key    = [\"a\", \"b\"]\n}\n", string(got)); diff != "" || diags != nil {
		t.Errorf("%s%s", diff, spell(diags...))
	}
	if got, diags = Format("main.hcl", []byte("table \"t\" {\n  key = [\n}\n")); got != nil || len(diags) != 1 || diags[0].Line != 3 {
		t.Errorf("got %q and %s", got, spell(diags...))
	}
}
