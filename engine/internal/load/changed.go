package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file is control { changed }: a control row is requested only when that
// column differs from the value that its stored rows were fetched for.

// ChangedPrefix begins the key of the checkpoint that remembers a control row's value.
const ChangedPrefix = "changed:"

// forgotten equals no control row's version. It replaces the remembered one when
// a listing was not whole, since the column may yet go back to that value.
var forgotten = cursor.Checkpoint{Type: cursor.Changed}.String()

func shortDigest(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", digest[:8])
}

// hasScopes reports whether a listing answers for all the stored rows of table, or of a partition.
func hasScopes(table *config.Table) bool {
	return table.Parent == nil && (table.Mode == providers.Replace || table.OnMissing != "")
}

// scopesOf names the tables and partitions that u answers for.
func (r *run) scopesOf(u *unit) (names []string) {
	for _, table := range u.tables {
		if !hasScopes(table.Declared) {
			continue
		}
		values, _ := r.Layout.partition(table.Declared, u, r.Run) // sharing has reported any error
		name := fmt.Sprint(values)
		if table.Declared.NameUsesEach {
			name += table.Definition.Name.String()
		}
		names = append(names, shortDigest(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *Layout) changedValue(u *unit) schema.Raw {
	fields := l.rowOf(u).Fields()
	if l.source.Control.IsMarked(fields) {
		return schema.Raw{Kind: schema.Text, Text: "marked as deleted"}
	}
	isChanged := func(field providers.Field) bool { return strings.EqualFold(field.Name, l.source.Control.Changed) }
	return fields[slices.IndexFunc(fields, isChanged)].Value
}

// digest stands for the values of control rows that answer for the same stored rows, and
// also changes when one of them comes or goes. It is empty if one of the values is NULL.
func (l *Layout) digest(sharing []*unit) string {
	members := make([]string, len(sharing))
	for i, u := range sharing {
		value := l.changedValue(u)
		if value.IsNull() {
			return ""
		}
		members[i] = fmt.Sprintf("%s=%q", u.key, value.Text)
	}
	slices.Sort(members)
	return shortDigest(strings.Join(members, ","))
}

// findUnchanged marks the control rows that need no request.
func (r *run) findUnchanged() error {
	if r.Source.ChangedColumn() == "" || r.Backfill.IsRange() {
		return nil
	}
	groups, err := r.sharing(hasScopes)
	if err != nil {
		return err
	}
	for group := range groups {
		digest := r.Layout.digest(group)
		isDue := r.FullRefresh || r.Sweep || digest == ""
		for _, u := range group {
			u.version = forgotten
			if digest != "" {
				u.version = cursor.Checkpoint{Type: cursor.Changed, Value: digest, Stamp: strings.Join(r.scopesOf(u), " ")}.String()
			}
			isDue = isDue || u.sweep != nil || r.Checkpoints[r.versionKey(u)] != u.version
		}
		for _, u := range group {
			u.unchanged = !isDue
		}
	}
	return nil
}

// forgetDisplaced forgets the control rows that have left the query, and whose
// stored rows this run may remove. If one comes back unchanged, it needs its requests.
func (r *run) forgetDisplaced(ctx context.Context) error {
	if r.Source.ChangedColumn() == "" || !slices.ContainsFunc(r.Source.Tables, hasScopes) {
		return nil
	}
	present, requested := map[string]bool{}, map[string]bool{}
	for _, u := range r.Layout.units {
		present[r.versionKey(u)] = true
		if !u.unchanged {
			for _, name := range r.scopesOf(u) {
				requested[name] = true
			}
		}
	}
	change := OnlyCheckpoints{Checkpoints: map[string]string{}, StartedFrom: map[string]string{}}
	for key, stored := range r.Checkpoints {
		if present[key] || !strings.HasPrefix(key, ChangedPrefix) {
			continue
		}
		checkpoint, _ := cursor.ParseCheckpoint(stored) // a damaged one equals no version
		if slices.ContainsFunc(strings.Fields(checkpoint.Stamp), func(name string) bool { return requested[name] }) {
			change.Checkpoints[key], change.StartedFrom[key] = forgotten, stored
		}
	}
	return r.commitCheckpoints(ctx, change)
}

func (r *run) versionKey(u *unit) string { return ChangedPrefix + u.key }

// unchangedRows counts the control rows that are not requested.
func (l *Layout) unchangedRows() (count int64) {
	for _, u := range l.units {
		if u.unchanged {
			count++
		}
	}
	return count
}

// describeChanged says for a plan how many control rows a run requests.
func (r *run) describeChanged() string {
	all := int64(len(r.Layout.units))
	return fmt.Sprintf("requests the control rows that are new or whose %s has changed (%s of %s)",
		r.Source.ChangedColumn(), humanize.Comma(all-r.Layout.unchangedRows()), humanize.Comma(all))
}

// noteVersion adds to p's checkpoints what its control row is to be remembered with.
func (r *run) noteVersion(p *part) {
	u := p.unit
	if u.version == "" {
		return
	}
	if !p.owesNothing || p.inDoubt || p.trail.held || r.changedDuringRun(u) {
		u.version = forgotten // for its later windows too
	}
	version := u.version
	if !p.last || r.remembersLast() {
		version = forgotten
	}
	key := r.versionKey(u)
	if !r.isNews(key, version) {
		return
	}
	if p.checkpoints == nil {
		p.checkpoints = map[string]string{}
	}
	p.checkpoints[key] = version
}

func (r *run) isNews(key, version string) bool { return cmp.Or(r.stored.at(key), forgotten) != version }

// changedDuringRun reports whether u's change may lie past cursor.until, which is when the run began.
func (r *run) changedDuringRun(u *unit) bool {
	if r.cursor == nil || r.Source.Cursor.Type != cursor.Timestamp || r.Layout.changedValue(u).Kind != schema.Text {
		return false
	}
	reader, _ := schema.NewConverter(schema.Type{Kind: schema.DateTimeOffset, Scale: 7}, schema.Spelling{}) // the type is valid
	at, err := reader.Convert(r.Layout.changedValue(u))
	return err == nil && at.Valid && !at.Time().Before(r.Run.StartedAt.Truncate(time.Second))
}

// rememberUnchanged stores the versions of a replace's control rows that were all answered with 304.
func (r *run) rememberUnchanged(ctx context.Context, c *commit) error {
	if c.group[0].version == "" || r.FullRefresh {
		return nil
	}
	c.waitForParts()
	if !c.isUnchanged() {
		return nil
	}
	return r.remember(ctx, c.group)
}

// remembersLast reports whether a control row's own commit leaves work for a last one,
// which removes the missing keys. If that fails, the next run must request the row again.
func (r *run) remembersLast() bool { return slices.ContainsFunc(r.Source.Tables, r.settlesLast) }

// rememberLast follows that last commit.
func (r *run) rememberLast(ctx context.Context) error {
	if r.Source.ChangedColumn() == "" || !r.remembersLast() || r.stopping() || r.Layout.isRetry {
		return nil
	}
	return r.remember(ctx, slices.DeleteFunc(slices.Clone(r.Layout.units), func(u *unit) bool { return !u.wasRead() }))
}

// remember stores the versions of units in a commit of its own.
func (r *run) remember(ctx context.Context, units []*unit) error {
	change := OnlyCheckpoints{Checkpoints: map[string]string{}, StartedFrom: map[string]string{}}
	for _, u := range units {
		if key := r.versionKey(u); r.isNews(key, u.version) {
			change.Checkpoints[key], change.StartedFrom[key] = u.version, r.stored.at(key)
		}
	}
	return r.commitCheckpoints(ctx, change)
}

// leavesNothingOwed reports whether a listing that has been judged need not be asked for again.
func (f *fetcher) leavesNothingOwed() bool {
	status := f.reports.ignoredStatus()
	waitsForLaterRun := f.tracker.Early > 0 && f.hasKeylessTable()
	isWhole := status == 0 && !f.showedSigns && len(f.reports.doubts) == 0 && f.unproven() == ""
	return status == http.StatusNotModified || isWhole && len(f.contents.rejects) == 0 && !waitsForLaterRun
}
