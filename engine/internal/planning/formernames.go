package planning

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers/schema"
)

// refuseLeftBehind is for a table that has moved and would start empty, as the state does not
// know its former name. A name that is only guessed is reason to stop, and not to rename.
func (p *Work) refuseLeftBehind(ctx context.Context, work *Database, input diff.Input) error {
	spokenFor := map[schema.Name]bool{}
	for _, table := range input.Declared {
		spokenFor[load.Folded(table.Table.Name)] = true
	}
	for _, table := range p.State.Database(work.DB.Identity()).Tables {
		spokenFor[load.Folded(table.Definition.Name)] = true
	}
	var names []schema.Name
	heirs := map[schema.Name]*config.Table{}
	for _, source := range work.sources {
		if source.Refresh || input.Destroy {
			continue
		}
		for _, table := range source.Layout.Tables {
			block := table.Declared
			if !block.Managed || block.NameUsesEach || work.Changes.Surviving[table.Definition.Name] != nil {
				continue
			}
			for _, former := range p.Config.Moves.Formers(block.Address()) {
				for _, name := range likelyNames(block, former) {
					if name = work.DB.Resolve(name); !spokenFor[load.Folded(name)] && heirs[name] == nil {
						names, heirs[name] = append(names, name), block
					}
				}
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	live, err := work.DB.Inspect(ctx, names)
	if err != nil {
		return fmt.Errorf("reading the catalog: %w", err)
	}
	told := map[*config.Source]bool{}
	for _, name := range names {
		block := heirs[name]
		if live.Tables[name] == nil || told[block.Source] {
			continue
		}
		told[block.Source] = true
		p.Errors = append(p.Errors, fmt.Sprintf("%s has moved, and would start empty beside %s, which the state does not know. "+
			"If that was its table, first apply the configuration from before the move, with -schema-only. If not, use -full-refresh %s.",
			block.Address(), name, advice.Target(block.Source)))
	}
	return nil
}

// likelyNames guesses what block's table was called at a former address.
func likelyNames(block *config.Table, former string) []schema.Name {
	definition, err := block.Definition(nil)
	if err != nil {
		return nil
	}
	start, _ := block.NameStart()
	was := address.Table.Read(former)
	bare := strings.TrimPrefix(definition.Name.Table, start.Table)
	if bare == block.Label {
		bare = was.Name
	}
	// A schema or prefix is mostly made of an instance's key, or of its module's name.
	inSchema, prefix := start.Schema, start.Table
	then, now := was.Module.Calls(), address.Table.Read(block.Address()).Module.Calls()
	for i := range min(len(then), len(now)) {
		words := []string{now[i].Name, then[i].Name}
		if now[i].Keyed && then[i].Keyed {
			words = append([]string{now[i].Key, then[i].Key}, words...)
		}
		back := strings.NewReplacer(words...)
		inSchema, prefix = back.Replace(inSchema), back.Replace(prefix)
	}
	names := []schema.Name{{Schema: inSchema, Table: prefix + bare}}
	if !slices.ContainsFunc(then, func(call address.Call) bool { return call.Keyed }) {
		names = append(names, schema.Name{Schema: start.Schema, Table: bare}, schema.Name{Table: bare})
	}
	return names
}
