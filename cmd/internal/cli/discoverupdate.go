package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/urfave/cli/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
)

// checkDeclaredFlags refuses what makes no sense beside -update or -table.
func checkDeclaredFlags(cmd *cli.Command, opts engine.DiscoverOptions) error {
	switch {
	case len(given(cmd, "update", "table")) == 0:
		return nil
	case opts.Source == "" && opts.Update:
		return usageError(cmd, "-update needs a declared source, as in decant discover -update source.orders.")
	case opts.Source == "":
		return usageError(cmd, "-table needs a declared source, as in decant discover -table=dbo.Orders source.orders.")
	case opts.Update:
		return cmp.Or(atMostOne(cmd, "update", "table"), atMostOne(cmd, "update", "out"), atMostOne(cmd, "update", "name"), atMostOne(cmd, "update", "no-header"))
	}
	return nil
}

// discoverUpdate is discover with -update.
func (a *app) discoverUpdate(ctx context.Context, cmd *cli.Command, opts engine.DiscoverOptions) error {
	cfg, err := a.loadConfig(config.Options{AllowNoTables: true, Folder: &opts.Folder})
	if err != nil {
		return err
	}
	var found *engine.Discovery
	err = a.withEngine(cfg, func(e *engine.Engine) (err error) {
		found, err = e.Discover(ctx, opts)
		return withSendAdvice(err)
	})
	if err == nil && len(found.Fields) > 0 {
		err = a.chooseFields(ctx, cmd, found)
	}
	if err != nil {
		return err
	}
	a.console.NewColumns(found)
	for _, warning := range found.Warnings {
		a.console.Warningf("%s", warning)
	}
	byFile := map[string][]addition{}
	for _, table := range found.Draft.Tables {
		added := addition{opts.Folder.Tables[table.Label], strings.Join(each.Map(table.Columns, config.DraftColumn.HCL), "")}
		if added.IsFetched {
			return fmt.Errorf("%s is in a module from git, which discover does not edit, so nothing was changed. "+
				"Add these in the module's repository, or copy the module into your project:\n\n%s", table.Label, strings.TrimSpace(added.blocks))
		}
		byFile[added.File] = append(byFile[added.File], added)
	}
	if len(byFile) == 0 {
		return nil
	}
	if err := a.addColumns(byFile); err != nil {
		return err
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		a.console.Printf("Updated %s.\n", a.console.Inline(byFile[file][0].Shown))
	}
	a.console.Printf("Next: decant plan, then decant apply\n")
	return nil
}

// An addition is the column blocks for one table.
type addition struct {
	drafting.TableBlock
	blocks string
}

// addColumns edits all the files or, unless the result is valid, none.
func (a *app) addColumns(byFile map[string][]addition) (err error) {
	originals := map[string][]byte{}
	defer func() {
		if err != nil {
			for path, original := range originals {
				err = errors.Join(err, atomic.WriteFile(path, bytes.NewReader(original)))
			}
		}
	}()
	for file, additions := range byFile {
		path, err := filepath.EvalSymlinks(file)
		if err != nil {
			return err
		}
		original, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		edited, err := withAdditions(original, additions)
		if err == nil {
			err = atomic.WriteFile(path, bytes.NewReader(edited))
		}
		if err != nil {
			return fmt.Errorf("cannot update %s: %w", additions[0].Shown, err)
		}
		originals[path] = original
	}
	if cfg, diagnostics := a.readConfig(config.Options{AllowNoTables: true, OnDemand: true}); cfg == nil {
		a.console.Diagnostics(diagnostics)
		return errors.New("the new columns would leave the configuration invalid, so nothing was changed; leave some out with -filter or ignore_fields")
	}
	return nil
}

var fileLine = lazy.Regexp(`[^\r\n]*(\r\n|\r|\n)?`)

// withAdditions only inserts lines, with the file's own encoding, line breaks and indentation.
func withAdditions(file []byte, additions []addition) ([]byte, error) {
	saved := encoding.Nop
	if bytes.HasPrefix(file, []byte{0xff, 0xfe}) {
		saved = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	} else if bytes.HasPrefix(file, []byte{0xfe, 0xff}) {
		saved = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	text, err := saved.NewDecoder().Bytes(file)
	if err != nil {
		return nil, err
	}
	var edited strings.Builder
	for i, line := range fileLine.FindAllStringSubmatch(string(text), -1) {
		edited.WriteString(line[0])
		for _, added := range additions {
			if added.Line != i+1 {
				continue
			}
			for block := range strings.Lines(added.blocks) {
				if inner, isInner := strings.CutPrefix(block, "  "); isInner {
					block = added.Indent + inner
				}
				edited.WriteString(added.Indent + strings.TrimSuffix(block, "\n") + line[1])
			}
		}
	}
	return saved.NewEncoder().Bytes([]byte(edited.String()))
}
