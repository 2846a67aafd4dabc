package config

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/lazy"
)

// commentsInLine may run on over several lines.
var commentsInLine = lazy.Regexp(`^([ \t]|(?s:/\*.*?\*/))*`)

// describeTables tells discover -update where the tables of every module are declared.
func (l *loader) describeTables() map[string]drafting.TableBlock {
	blocks := map[string]drafting.TableBlock{}
	for _, source := range l.allSources {
		for _, t := range source.tableBlocks {
			for _, nested := range t.syntax.Body.Blocks {
				if nested.Type != "column" {
					continue
				}
				at := nested.Range()
				text := l.files[at.Filename]
				line := text[strings.LastIndex(text[:at.Start.Byte], "\n")+1:]
				blocks[t.Address()] = drafting.TableBlock{
					File: filepath.Join(t.dir, path.Base(at.Filename)), Shown: at.Filename, IsFetched: t.fetched(),
					Line:             at.End.Line + strings.Count(commentsInLine.FindString(text[at.End.Byte:]), "\n"),
					Indent:           line[:len(line)-len(strings.TrimLeft(line, " \t"))],
					DecimalSeparator: source.spelling.DecimalSeparator,
				}
			}
		}
	}
	return blocks
}
