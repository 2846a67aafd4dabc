package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/internal/words"
)

// This file is -retry-failed within one source: which control rows a failed load
// leaves undone, and how a later one requests only those.

const (
	// owedKeyLength is enough: two rows with one key would only both be requested.
	owedKeyLength = 16
	owedNamed     = 20
)

func (l *Layout) owedKey(u *unit) string { return u.key[:owedKeyLength] }

// keepToOwed marks as unchanged the groups that have none of the Owed control rows. Their
// units count as halted, so nothing takes them for read: no sweep ends, and no key goes missing.
func (r *run) keepToOwed(groups grouping) {
	if len(r.Owed) == 0 {
		return
	}
	isListed := map[string]bool{}
	for _, key := range r.Owed {
		isListed[key] = false
	}
	isOwed := map[*unit]bool{}
	for _, u := range r.Layout.units {
		key := r.Layout.owedKey(u)
		if _, owed := isListed[key]; owed {
			isListed[key], isOwed[u] = true, true
		}
	}
	switch {
	case len(r.pre.once) > 0:
		r.whyWhole = "its pre_sql may undo what the others loaded"
	case slices.ContainsFunc(r.Owed, func(key string) bool { return !isListed[key] }):
		r.whyWhole = "one that failed is gone or has changed"
	}
	if r.whyWhole != "" {
		return
	}
	for group := range groups {
		if slices.ContainsFunc(group, func(u *unit) bool { return isOwed[u] }) {
			continue
		}
		for _, u := range group {
			u.unchanged, r.Layout.isRetry = true, true
			u.halted.Store(true)
		}
	}
}

// describeRetry says for a plan how many control rows a retry requests.
func (r *run) describeRetry() string {
	if r.whyWhole != "" {
		return "retries every control row, since " + r.whyWhole
	}
	all := int64(len(r.Layout.units))
	return fmt.Sprintf("retries %s of %s", humanize.Comma(all-r.Layout.unchangedRows()), words.Count(all, "control row"))
}

// owed returns the keys of the control rows that are left undone, and spells the first few. It has no keys if that is all of them.
func (r *run) owed() (keys []string, names string) {
	var named []string
	for _, u := range r.Layout.units {
		if u.isDone || u.unchanged {
			continue
		}
		keys = append(keys, r.Layout.owedKey(u))
		if len(keys) <= owedNamed {
			named = append(named, r.Layout.describe(u))
		}
	}
	if len(keys) == len(r.Layout.units) {
		return nil, ""
	}
	return keys, strings.Join(named, "\n")
}
