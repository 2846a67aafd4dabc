package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	variablesSuffix     = ".vars.hcl"
	autoVariablesSuffix = ".auto" + variablesSuffix
)

// Format returns a file in the canonical layout, or its syntax errors.
func Format(filename string, source []byte) ([]byte, []Diagnostic) {
	r := newReport(nil)
	r.variableFiles[filename] = strings.HasSuffix(strings.ToLower(filename), variablesSuffix)
	text, err := decodeText(source)
	if err != nil {
		r.fail(hcl.Range{}, "Cannot read file", "%s: %v.", filename, err)
	} else {
		r.parse(filename, text)
	}
	if r.failed() {
		return nil, r.diagnostics()
	}
	return hclwrite.Format([]byte(trimHeredocMarkers(text))), nil
}

func decodeText(source []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(source))
	if err != nil || !utf8.ValidString(text) {
		return "", errors.New("its encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("its encoding may be UTF-16 without a byte order mark, as line %d holds a NUL character; save it as UTF-8", 1+strings.Count(before, "\n"))
	}
	return text, nil
}

// readText's errors leave naming the file to the caller.
func readText(path string) (string, error) {
	source, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failure.Err
	}
	return decodeText(source)
}

// parseFile is parse for a file that may be unreadable.
func (r *report) parseFile(name, path string) (body *hclsyntax.Body, whole bool) {
	text, err := readText(path)
	if err != nil {
		r.fail(hcl.Range{}, "Cannot read file", "%s: %v.", name, err)
		return new(hclsyntax.Body), false
	}
	return r.parse(name, text)
}

// listFiles returns the names of the configuration's files and of those that
// set variables unasked.
func listFiles(dir string) (configuration, variables []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := strings.ToLower(entry.Name()); {
		case entry.IsDir() || strings.HasPrefix(name, "."): // such as an editor's lock file
		case strings.HasSuffix(name, autoVariablesSuffix):
			variables = append(variables, entry.Name())
		case strings.HasSuffix(name, ".hcl") && !strings.HasSuffix(name, variablesSuffix):
			configuration = append(configuration, entry.Name())
		}
	}
	return configuration, variables, err
}

// fileCache serves file() and templatefile(), so that a run sees one version of each file.
type fileCache struct {
	mu    sync.Mutex
	texts map[fileName]string
}

// fileName is a path as written, and the folder of the module that wrote it.
type fileName struct {
	dir, path string
	confined  bool // to that folder
}

func (c *fileCache) read(name fileName) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text, ok := c.texts[name]; ok {
		return text, nil
	}
	if name.confined {
		if err := checkWithin(name.dir, name.path); err != nil {
			return "", err
		}
	}
	path := name.path
	if !filepath.IsAbs(path) {
		path = filepath.Join(name.dir, path)
	}
	text, err := readText(path)
	if err == nil {
		c.texts[name] = text
	}
	return text, err
}
