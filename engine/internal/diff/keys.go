package diff

import (
	"slices"

	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// keyIndex names the unique index that serves as the declared key of a table
// whose primary key is somebody else's.
const keyIndex = "decant_key"

// keyPlan is what becomes of the primary key.
type keyPlan struct {
	live         *providers.Dependent
	drop, create bool
	leftAlone    bool // live was never declared, and stays
}

func (t *table) liveKey() *providers.Dependent {
	for i, d := range t.live.Dependents {
		if d.Kind == providers.PrimaryKey {
			return &t.live.Dependents[i]
		}
	}
	return nil
}

func (t *table) pairKey() keyPlan {
	live, declared := t.liveKey(), t.currentNames(t.Table.Key)
	switch {
	case live == nil:
		return keyPlan{create: len(declared) > 0}
	case t.sameNames(live.Keys, declared):
		return keyPlan{live: live}
	}
	ours := t.remembered != nil && t.sameNames(live.Keys, t.remembered.Definition.Key)
	paired := t.pairedColumns()
	onDeclaredColumns := !slices.ContainsFunc(live.Keys, func(name string) bool { return paired[name] == nil })
	if ours || len(declared) > 0 && onDeclaredColumns {
		return keyPlan{live: live, drop: true, create: len(declared) > 0}
	}
	return keyPlan{live: live, leftAlone: true}
}

func (t *table) planKey(key keyPlan) {
	if !key.drop && !key.create {
		return
	}
	change := schema.Change{Action: schema.Update, Object: "key", Hazards: t.rewrites()}
	if key.drop {
		change.From = words.List(key.live.Keys)
		t.remove(*key.live)
	} else {
		change.Action = schema.Create
	}
	if key.create {
		change.To = words.List(t.Table.Key)
		t.alteration.Key = t.currentNames(t.Table.Key)
		t.checkUnique("The key "+change.To+" cannot be set", t.alteration.Key, nil)
	} else {
		change.Action = schema.Drop
	}
	t.show(change)
}

// checkUnique refuses columns, by their current names, whose values would repeat.
// Those that are folded count without their letter case.
func (t *table) checkUnique(refusal string, names, folded []string) {
	var key []providers.ColumnChange
	for _, name := range names {
		declared := slices.IndexFunc(t.columns, func(c *column) bool { return c.current == name })
		if declared >= 0 && t.columns[declared].refused {
			return
		}
		if declared >= 0 && t.columns[declared].operations != 0 {
			key = append(key, t.columns[declared].change)
			continue
		}
		// An added column is the same in every row, and tells none apart.
		if i := slices.IndexFunc(t.live.Columns, func(c providers.LiveColumn) bool { return c.Name == name }); i >= 0 {
			key = append(key, providers.ColumnChange{From: t.live.Columns[i], To: t.live.Columns[i].Column})
		}
	}
	for i, c := range key {
		if slices.Contains(folded, c.From.Name) {
			key[i].Collate, key[i].To.Collation = true, "Latin1_General_CI_AS"
		}
	}
	switch {
	case t.rows < 2:
	case len(key) == 0 && t.alteration.Fill[names[0]].Valid:
		t.refuseRows("%s: %s. Add and fill the columns first", refusal, rowsThat(t.rows, "would all have the default"))
	case len(key) == 0:
		t.refuseRows("%s: %s, and NULL counts as a value. Add and fill the columns first", refusal, rowsThat(t.rows, "would be NULL"))
	default:
		if n := t.db.Repeats(t.live.Name, key); n > 0 {
			t.refuseRows("%s: %s. Delete the extra rows", refusal, keysRepeat(n))
		}
	}
}
