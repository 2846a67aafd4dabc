package load

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/secret"
)

// labelField matches a field of what Layout.describe wrote.
var labelField = lazy.Regexp(`(^|, )([^=]*?) = ("(?:[^"\\]|\\.)*"|[^,]*)`)

// withoutCredentials masks a stored label. It goes by the columns too, as the
// label may hold a key that has since been changed.
func (l *Layout) withoutCredentials(label string) string {
	return l.secrets.Scrub(labelField.ReplaceAllStringFunc(label, func(field string) string {
		match := labelField.FindStringSubmatch(field)
		if match[3] == "null" || !l.control.sendsAsCredential(match[2]) {
			return field
		}
		return match[1] + match[2] + ` = "` + secret.Mask + `"`
	}))
}

// maskStoredLabels rewrites the checkpoints whose labels or values show a credential. A
// cursor that stays where it is, or whose row is gone, would keep it for ever.
func (r *run) maskStoredLabels(ctx context.Context) error {
	change := OnlyCheckpoints{Checkpoints: map[string]string{}, StartedFrom: map[string]string{}}
	for key, stored := range r.Checkpoints {
		if strings.HasPrefix(key, ChangedPrefix) { // only a digest
			continue
		}
		checkpoint, err := cursor.ParseCheckpoint(stored)
		if err != nil { // reported where it is used
			continue
		}
		clean := r.withoutStoredCredential(checkpoint)
		clean.For = r.Layout.withoutCredentials(checkpoint.For)
		if clean != checkpoint {
			change.Checkpoints[key], change.StartedFrom[key] = clean.String(), stored
		}
	}
	if len(change.Checkpoints) == 0 {
		return nil
	}
	if err := r.commitCheckpoints(ctx, change); err != nil {
		return err
	}
	r.Checkpoints = maps.Clone(r.Checkpoints)
	maps.Copy(r.Checkpoints, change.Checkpoints)
	return r.findSpans()
}

// withoutStoredCredential gives up a cursor whose value holds a credential,
// unless starting again could repeat rows or miss deletions.
func (r *run) withoutStoredCredential(c cursor.Checkpoint) cursor.Checkpoint {
	if !r.Layout.secrets.HoldsCredential(c.Value + " " + c.Seen) {
		return c
	}
	const found = "the stored cursor holds a credential, which backups may show too, so change that credential. "
	needsCursor := func(t *config.Table) bool { return extract.IsKeyless(t) || t.DeleteWhen != nil }
	if slices.ContainsFunc(r.Source.Tables, needsCursor) {
		r.Warn(found + "The cursor is kept, as a table has no key or has delete_when. To forget it, use " + advice.Reread(r.Source, advice.StartOver))
		return c
	}
	r.Warn(found + "The cursor is dropped, and starts again from its initial value")
	return cursor.Checkpoint{Type: c.Type, Unmoved: true, SweptAt: c.SweptAt}
}
