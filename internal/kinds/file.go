package kinds

import (
	"github.com/decant/decant/internal/kinds/source"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/file"
)

var fileSource = &Source{
	Block: language.Block{
		Name: "file",
		Doc:  "Reads files on this machine.",
		Arguments: []language.Argument{
			{Name: "path", Type: language.FilePattern, Required: true, Scope: language.PatternScope, Doc: "A file, or a glob such as `\"in/*.csv\"`; `**` crosses folders."},
			source.OnlyNew,
		},
	},
	Decode: func(d language.SourceDecoder) (Settings, string) {
		pattern, shown := d.Pattern("path")
		return &Files{Pattern: pattern, Within: d.Within()}, shown
	},
}

// Files are the Settings of a source "file".
type Files providers.Files

func (f *Files) Open(env Env) (providers.Source, error) {
	return file.New((*providers.Files)(f), env.Format, env.Secrets), nil
}
