package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/decant/decant/internal/gitmodule"
	"github.com/decant/decant/internal/lazy"
)

const (
	lockVersion = 1
	lockHeader  = "# decant get writes this file. Commit it, so that every checkout gets the same modules.\n"
)

var (
	conflictMark = lazy.Regexp(`(?m)^(<{7}|>{7}|={7}$)`)
	// versionLine is found even in a later format that this one cannot parse.
	versionLine = lazy.Regexp(`(?m)^\s*version\s*=\s*(\d+)`)
	contentHash = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)
)

// pin is what the lock file says of one source.
type pin struct {
	source       gitmodule.Source
	commit, hash string
}

// pins are by the source's one spelling.
type pins map[string]pin

// commits returns the commit of each revision. All folders of one share it.
func (all pins) commits() map[string]string {
	commits := map[string]string{}
	for _, p := range all {
		commits[p.source.Revision()] = p.commit
	}
	return commits
}

func (all pins) equal(other pins) bool {
	return maps.EqualFunc(all, other, func(a, b pin) bool { return a.commit == b.commit && a.hash == b.hash })
}

func (all pins) text() []byte {
	file := hclwrite.NewEmptyFile()
	file.Body().SetAttributeValue("version", cty.NumberIntVal(lockVersion))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		file.Body().AppendNewline()
		body := file.Body().AppendNewBlock("module", []string{name}).Body()
		body.SetAttributeValue("commit", cty.StringVal(all[name].commit))
		body.SetAttributeValue("hash", cty.StringVal(all[name].hash))
	}
	return append([]byte(lockHeader), file.Bytes()...)
}

// readLockFile returns no pins if there is no file, and nil if it is at fault.
func (s *shared) readLockFile() pins {
	text, err := readText(filepath.Join(s.Dir, gitmodule.LockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return pins{}
	}
	if err != nil {
		s.fail(hcl.Range{}, "Cannot read lock file", "%s: %v.", gitmodule.LockFile, err)
		return nil
	}
	text = lineEndings.Replace(text)
	for _, match := range versionLine.FindAllStringSubmatch(text, -1) {
		if version, _ := strconv.Atoi(match[1]); version > lockVersion { // too many digits read as the greatest number
			s.fail(hcl.Range{}, "Lock file of a newer decant", "%s has version %s, and this decant reads version %d. Upgrade decant.", gitmodule.LockFile, match[1], lockVersion)
			return nil
		}
	}
	if conflictMark.MatchString(text) {
		s.fail(hcl.Range{}, "Damaged lock file", "%s has the marks of a merge conflict. Keep one side, as with git checkout --ours %[1]s, and run decant get.", gitmodule.LockFile)
		return nil
	}
	all, err := parsePins(text)
	if err != nil {
		s.fail(hcl.Range{}, "Damaged lock file", "%v. Restore it from git. Or delete it and run decant get, which pins what each ref names now.", err)
	}
	return all
}

func parsePins(text string) (pins, error) {
	parser := newReport(nil)
	body, _ := parser.parse(gitmodule.LockFile, text)
	if parser.failed() {
		return nil, fmt.Errorf("%s cannot be parsed at line %d", gitmodule.LockFile, max(1, parser.found[0].at.Start.Line))
	}
	if len(body.Attributes) != 1 || !constantOf(body, "version").RawEquals(cty.NumberIntVal(lockVersion)) {
		return nil, fmt.Errorf("%s must have version = %d, and otherwise only module blocks", gitmodule.LockFile, lockVersion)
	}
	all, commits := pins{}, map[string]string{}
	for _, b := range body.Blocks {
		p, err := parsePin(b)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where(b.DefRange()), err)
		}
		if _, twice := all[p.source.String()]; twice {
			return nil, fmt.Errorf("%s: %s is pinned twice", where(b.DefRange()), p.source)
		}
		if other := commits[p.source.Revision()]; other != "" && other != p.commit {
			return nil, fmt.Errorf("%s: the folders of %s are pinned to different commits", where(b.DefRange()), p.source.Revision())
		}
		all[p.source.String()], commits[p.source.Revision()] = p, p.commit
	}
	return all, nil
}

func parsePin(b *hclsyntax.Block) (pin, error) {
	if b.Type != "module" || len(b.Labels) != 1 || !gitmodule.Is(b.Labels[0]) || len(b.Body.Attributes) != 2 || len(b.Body.Blocks) > 0 {
		return pin{}, errors.New(`this is not a block module "git::URL" with a commit and a hash`)
	}
	source, err := gitmodule.Parse(b.Labels[0], nil)
	p := pin{source, constantText(b.Body, "commit"), constantText(b.Body, "hash")}
	switch {
	case err != nil:
		return pin{}, errors.New("this is not a valid git source")
	case !gitmodule.IsCommit(p.commit):
		return pin{}, errors.New("the commit is not a commit's whole id")
	case !contentHash.MatchString(p.hash):
		return pin{}, errors.New("the hash is not sha256: and 64 hexadecimal digits")
	case !source.Allows(p.commit):
		return pin{}, errors.New("the commit is not the one that the ref names")
	}
	return p, nil
}

// constantOf is null for an argument that is missing or is no constant.
func constantOf(body *hclsyntax.Body, name string) cty.Value {
	if attr := body.Attributes[name]; attr != nil {
		if value, diags := attr.Expr.Value(nil); !diags.HasErrors() {
			return value
		}
	}
	return cty.NullVal(cty.String)
}

func constantText(body *hclsyntax.Body, name string) string {
	if value := constantOf(body, name); value.Type() == cty.String && !value.IsNull() {
		return value.AsString()
	}
	return ""
}
