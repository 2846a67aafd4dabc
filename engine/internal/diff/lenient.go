package diff

import (
	"slices"
	"strings"

	"github.com/decant/decant/internal/collations"
	"github.com/decant/decant/providers"
)

// checkLenient looks for a unique index that would drop one of a load's rows without an error.
// Loads settle repeats of their own key, so an index that tells all keys apart drops nothing.
// An index on other columns only gets a warning, since some tables have it in order to drop repeats.
func (t *table) checkLenient(reportBlurredKey func(format string, args ...any)) {
	for _, d := range t.live.Dependents {
		goes := isAmong(t.alteration.Remove, d) && !isAmong(t.alteration.Restore, d)
		switch {
		case !d.Lenient, goes, t.numbersItself(d):
		case !t.coversKey(d):
			t.warn("The %s drops duplicates, so a record that repeats it is lost without an error. "+
				"Remove its IGNORE_DUP_KEY or ON CONFLICT, or make its columns the block's key.", title(d))
		case t.blursKey(d):
			reportBlurredKey("The %s drops duplicates, and its collation takes some different keys for one, such as a1 and A1, so a record could be lost without an error. "+
				"Remove its IGNORE_DUP_KEY or ON CONFLICT, or give the key a binary collation.", title(d))
		}
	}
}

// numbersItself reports whether d has a column that the database makes different in each row.
func (t *table) numbersItself(d providers.Dependent) bool {
	return slices.ContainsFunc(t.undeclaredColumns(), func(c providers.LiveColumn) bool {
		return t.has(d.Keys, c.Name) && (c.Generated == "identity" || c.Default == "rowid")
	})
}

func (t *table) coversKey(d providers.Dependent) bool {
	return len(t.Table.Key) > 0 && t.hasAll(d.Keys, t.currentNames(t.Table.Key))
}

// blursKey reports whether d, once the plan is applied, can take two different keys for equal.
func (t *table) blursKey(d providers.Dependent) bool {
	blurs := func(c *column) bool {
		if c.live == nil || !c.Type.IsText() || !slices.Contains(t.Table.Key, c.Name) {
			return false
		}
		collation := c.live.Collation
		if c.change.Collate {
			collation = c.change.To.Collation
		}
		if t.snapshot.Collation == "" { // SQLite, where a constraint can have a collation of its own
			return collations.IgnoresCase(collation) || strings.Contains(strings.ToUpper(d.Definition), "NOCASE")
		}
		return !collations.IsBinary(collation) // the others pass over accents, width or whole characters
	}
	return slices.ContainsFunc(t.columns, blurs)
}
