package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/providers/schema"
)

// describeFolder tells a draft of the root's auth blocks, and of its variables and locals that hold a URL.
func (l *loader) describeFolder(folder *drafting.Folder) {
	for _, label := range slices.Sorted(maps.Keys(l.auths)) {
		block := l.auths[label]
		if block.isOff || block.UsesEach {
			continue
		}
		auth := drafting.Auth{Auth: block.Auth, Missing: l.config.Demand(Use{Login: block.Auth})}
		for _, source := range l.allSources {
			if source.auth == block && source.HTTP != nil {
				_, url, _ := strings.Cut(source.Summary, " ")
				auth.URLs = append(auth.URLs, url)
			}
		}
		folder.Auths = append(folder.Auths, auth)
	}
	folder.Tables = l.describeTables()
	addBases := func(root string, values map[string]expr.Value) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			value := values[name]
			if _, isPublic := l.public(value); isPublic && value.Kind == schema.Text && strings.Contains(value.Text, "://") {
				folder.Bases = append(folder.Bases, drafting.Base{Root: root, Name: name, URL: value.Text})
			}
		}
	}
	addBases("local", l.env.Locals)
	addBases("var", l.env.Vars)
}
