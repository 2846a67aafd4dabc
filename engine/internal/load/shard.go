package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers"
)

// Share is one shard's part of a source's control rows.
type Share struct {
	Control *Control
	Of      int // how many all shards have together

	shard  shard.Shard
	isOurs map[string]bool // by the checkpoint key of every control row
}

// ShareOf gives s the control rows whose key hashes to it. Rows that answer for the same
// stored rows must be in one shard, so theirs is the hash of that table or partition.
func (l *Layout) ShareOf(s shard.Shard) (*Share, error) {
	if err := l.checkKeys(); err != nil {
		return nil, err
	}
	r := &run{Job: Job{Source: l.source, Layout: l}}
	groups, err := r.sharing(hasScopes)
	if err != nil {
		return nil, err
	}
	control := *l.control
	control.Rows = nil
	share := &Share{Control: &control, Of: len(l.units), shard: s, isOurs: map[string]bool{}}
	owned := map[*unit]bool{}
	for group := range groups {
		names := make([]string, len(group))
		for i, u := range group {
			names[i] = l.shardName(u)
		}
		isOurs := s.Owns(slices.Min(names))
		for _, u := range group {
			owned[u] = isOurs
		}
	}
	for _, u := range l.units {
		key := u.key
		share.isOurs[key] = owned[u]
		if owned[u] {
			control.Rows = append(control.Rows, l.rowOf(u))
		}
	}
	return share, nil
}

// shardName is what a control row is hashed by. Like the hash, it must never change.
func (l *Layout) shardName(u *unit) string {
	var widest *Table
	for _, table := range u.tables {
		if hasScopes(table.Declared) && (widest == nil || len(table.Declared.Partition) < len(widest.Declared.Partition)) {
			widest = table
		}
	}
	if widest == nil {
		return u.key
	}
	declared := widest.Declared
	values, _ := l.partition(declared, u, providers.Run{}) // sharing has reported any error
	var name strings.Builder
	if declared.NameUsesEach {
		name.WriteString(Folded(widest.Definition.Name).String())
	}
	for i, value := range values {
		fmt.Fprintf(&name, "%q", value.Format(declared.Columns[columnIndex(declared, declared.Partition[i])].Type))
	}
	return name.String()
}

// Checkpoints leaves out of all those that another shard may be changing. Of
// a control row that has gone, every shard sees the version, which it may have to forget.
func (s *Share) Checkpoints(all map[string]string) map[string]string {
	ours := maps.Clone(all)
	maps.DeleteFunc(ours, func(key, _ string) bool {
		if isOurs, isListed := s.isOurs[rowKeyOf(key)]; isListed {
			return !isOurs
		}
		return !notes.Is(key) && !strings.HasPrefix(key, ChangedPrefix) && !s.shard.Owns(rowKeyOf(key))
	})
	return ours
}

// NeedsAllRows says what in job would have to see every control row, with a way to do without it.
func NeedsAllRows(job Job) (reasons []string, err error) {
	for _, table := range job.Source.Tables {
		if reason := spansRows(table); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	r := &run{Job: job}
	for i, declared := range [][]*config.SQL{job.Source.PreSQL, job.Source.PostSQL} {
		sorted, err := r.sortHooks(declared)
		if err != nil {
			return nil, err
		}
		if len(sorted.once) > 0 {
			reasons = append(reasons, fmt.Sprintf("a %s that uses no control column is to run once, and would run in every shard. Use a control column in it, or move it to a step %s the shards",
				[]string{"pre_sql", "post_sql"}[i], []string{"before", "after"}[i]))
		}
	}
	checks, err := r.sortChecks()
	for _, check := range checks.once {
		reasons = append(reasons, fmt.Sprintf("%s uses no control column, and would judge a table that other shards are still loading. Use a control column in its query, or move it to a step after the shards", check))
	}
	return reasons, err
}

// spansRows is empty unless one of table's settings is about the rows of all control rows together.
func spansRows(table *config.Table) string {
	root := table
	for root.Parent != nil {
		root = root.Parent
	}
	isDivided := len(root.Partition) > 0 || root.NameUsesEach
	switch {
	case table.MaxDeleted != nil && !hasScopes(root):
		return table.Address() + " has max_deleted, and no shard can count what the others delete. Remove that setting"
	case table != root || isDivided:
		return ""
	case table.Mode == providers.Replace:
		return table.Address() + ` is replaced whole, so each shard would remove the rows of the others. Give it a partition, or mode = "merge"`
	case table.OnMissing != "":
		return table.Address() + " has on_missing without partition, so each shard would take the rows of the others for missing. Give it a partition"
	}
	return ""
}
