package stored

import (
	"context"
	"slices"
	"strings"

	"github.com/decant/decant/providers"
)

// Store is a place that has files: a disk, a bucket, a server.
type Store interface {
	// List returns the files that match a glob, in any order. It fails rather than return none, or only some.
	List(ctx context.Context, pattern string) ([]providers.File, error)
	// Fetch hands a listed file to read. Its body must end in an error unless it is whole.
	Fetch(ctx context.Context, file providers.File, read func(Item) error) error
}

// Files delivers the documents of the files that match pattern and that fetch does not skip, in name order.
func (r *Reading) Files(ctx context.Context, store Store, pattern func(providers.Scope) (string, error), fetch providers.Fetch) error {
	glob, err := pattern(fetch.Scope)
	if err != nil {
		return err
	}
	files, err := store.List(ctx, glob)
	if err != nil {
		return err
	}
	slices.SortFunc(files, func(a, b providers.File) int { return strings.Compare(a.Name, b.Name) })
	files = slices.CompactFunc(files, func(a, b providers.File) bool { return a.Name == b.Name })
	files = slices.DeleteFunc(files, func(file providers.File) bool {
		if fetch.SkipFile != nil {
			return fetch.SkipFile(file)
		}
		return fetch.Skip != nil && fetch.Skip(file.Name, file.Size)
	})
	Observe(fetch, providers.Activity{TotalPages: int64(len(files))})
	for _, file := range files {
		if err := store.Fetch(ctx, file, r.Read); err != nil {
			return err
		}
	}
	return nil
}

// DoubtLink reports a broken link that a glob has met. It may stand for a folder that is not mounted.
func DoubtLink(fetch providers.Fetch, name string) {
	warning := name + " is a link to nothing. If it led to a folder, its files are left out: mend the link, or remove it"
	Observe(fetch, providers.Activity{Doubt: providers.Miscounted, Warning: warning})
}
