package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// remoteProject loads CSV files with a column id from a source of any kind that lists them.
type remoteProject struct {
	t   *testing.T
	dir string
}

func newRemoteProject(t *testing.T, source string) remoteProject {
	p := remoteProject{t, t.TempDir()}
	p.declare(source)
	return p
}

// declare takes the blocks up to the last of source.files's own arguments.
func (p remoteProject) declare(source string) {
	p.write("main.hcl", source+`
  format = "csv"
}
table "ids" {
  source = source.files
  column "id" { type = "INT" }
  column "name" { value = response.name }
  column "url" { value = response.url }
}`)
}

func (p remoteProject) write(name, content string) {
	name = filepath.Join(p.dir, name)
	check(p.t, os.MkdirAll(filepath.Dir(name), 0o700))
	check(p.t, os.WriteFile(name, []byte(content), 0o600))
}

func (p remoteProject) apply(code int, texts ...string) string {
	p.t.Helper()
	output := startDecant(p.t, p.dir, "apply", "-auto-approve", "-debug").ends(code, texts...)
	if code != 0 {
		p.t.Log(output[max(0, strings.LastIndex(output, "Error")):])
	}
	return output
}

// holds compares one value that is computed over the table.
func (p remoteProject) holds(expression, want string) {
	p.t.Helper()
	startDecant(p.t, p.dir, "query", "-csv", "SELECT "+expression+" AS it FROM ids").ends(0, "it\n"+want+"\n")
}

const (
	idsAndNames = "group_concat(id || '=' || name, '|')"
	countAndSum = "COUNT(*) || ' of ' || COALESCE(SUM(id), 0)"
)

// hides checks that neither output nor a file that decant wrote has any of secrets.
func (p remoteProject) hides(output string, secrets ...string) {
	p.t.Helper()
	check(p.t, os.Remove(filepath.Join(p.dir, "main.hcl")))
	output += filesIn(p.t, p.dir)
	for _, secret := range secrets {
		if strings.Contains(output, secret) {
			p.t.Errorf("the output or a file holds %q", secret)
		}
	}
}

// passesATestOn runs decant test with a folder that has one file in place of the server.
func (p remoteProject) passesATestOn(name string) {
	p.write("tests/server/"+name, idFile(5))
	p.write("tests/files.test.hcl", `
run "first" {
  blobs = "server"
  assert {
    query = "SELECT id FROM ids"
    rows  = [[5]]
  }
}`)
	startDecant(p.t, p.dir, "test").ends(0)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func idFile(id int) string { return fmt.Sprintf("id,note\n%d,x\n", id) }

// longFile has 3 MB, and its countAndSum is longFileRows.
func longFile() string {
	var file strings.Builder
	file.WriteString("id,note\n")
	for id := 1; id <= 3000; id++ {
		fmt.Fprintf(&file, "%d,%s\n", id, strings.Repeat("x", 1000))
	}
	return file.String()
}

const longFileRows = "3000 of 4501500"

func asGzip(t *testing.T, content string) string {
	packed, err := gzipped([]byte(content))
	check(t, err)
	return string(packed)
}

func asZip(t *testing.T, name, content string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	entry, err := archive.Create(name)
	check(t, err)
	_, err = entry.Write([]byte(content))
	check(t, err)
	check(t, archive.Close())
	return packed.String()
}
