package gitmodule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
)

var (
	wholeID = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	shortID = lazy.Regexp(`^[0-9a-f]{7,63}$`)
)

// IsCommit reports whether text is a commit's whole id.
func IsCommit(text string) bool { return wholeID.MatchString(text) }

// Commit is one fetched commit, in a temporary repository.
type Commit struct {
	ID  string
	git Git
	dir string
}

// Close removes the temporary repository.
func (c *Commit) Close() error { return os.RemoveAll(c.dir) }

// Fetch fetches the commit pinned or, if that is empty, the one that the source's ref names now.
func (g Git) Fetch(ctx context.Context, source Source, pinned string) (*Commit, error) {
	dir, err := os.MkdirTemp("", "decant-git-")
	if err != nil {
		return nil, err
	}
	c := &Commit{git: g, dir: dir}
	if err := c.fetch(ctx, source, pinned); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Commit) run(ctx context.Context, args ...string) (string, error) {
	return c.git.run(ctx, c.dir, args...)
}

func (c *Commit) fetch(ctx context.Context, source Source, pinned string) error {
	// Asking first also tells a server that refuses us from one that lacks the commit.
	refs, err := c.listRefs(ctx, source)
	if err != nil {
		return err
	}
	id := pinned
	if id == "" {
		id, err = refs.resolve(source.Ref)
	}
	if err != nil {
		return err
	}
	if _, err := c.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+refs.format); err != nil {
		return err
	}

	fetch := func(depth []string, refspecs ...string) error {
		options := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"}
		_, err := c.run(ctx, slices.Concat(options, depth, []string{"--", source.remote}, refspecs)...)
		return err
	}
	// Only the history can complete a short id, and some servers hand out no commit by its id.
	if !IsCommit(id) || fetch([]string{"--depth=1"}, id) != nil {
		if err := fetch(nil, "refs/heads/*:refs/fetched/heads/*", "refs/tags/*:refs/fetched/tags/*"); err != nil {
			return err
		}
	}
	c.ID, err = c.run(ctx, "rev-parse", "--verify", "--quiet", id+"^{commit}")
	switch {
	case err == nil && IsCommit(strings.ToLower(source.Ref)) && c.ID != id:
		return fmt.Errorf("this is the id of a tag. Write the tag's name, or the id of its commit, %s", c.ID)
	case err == nil || ctx.Err() != nil:
		return err
	case pinned != "":
		return fmt.Errorf("the repository no longer has commit %s, which the lock file pins; its history was rewritten. To pin what is there now, run decant get -update", pinned)
	}
	return fmt.Errorf("the repository has no commit %s", id)
}

// refs are the names that a repository offers.
type refs struct {
	ids    map[string]string // by full name
	names  []string          // of tags and branches, as a source has them
	format string            // of the ids
}

func (c *Commit) listRefs(ctx context.Context, source Source) (refs, error) {
	listing, err := c.run(ctx, "ls-remote", "--", source.remote)
	r := refs{ids: map[string]string{}, format: "sha1"}
	for line := range strings.Lines(listing) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if !IsCommit(id) {
			continue
		}
		if len(id) == 64 {
			r.format = "sha256"
		}
		r.ids[name] = id
		for _, prefix := range []string{"refs/tags/", "refs/heads/"} {
			if short, found := strings.CutPrefix(name, prefix); found && !strings.HasSuffix(name, "^{}") {
				r.names = append(r.names, short)
			}
		}
	}
	return r, err
}

// resolve returns the id, whole or short, of what ref names.
func (r refs) resolve(ref string) (string, error) {
	tag, branch, asID := r.ids["refs/tags/"+ref], r.ids["refs/heads/"+ref], strings.ToLower(ref)
	named := cmp.Or(r.ids[cmp.Or(ref, "HEAD")], tag, branch)
	switch {
	case IsCommit(asID): // even if a branch is named so
		return asID, nil
	case tag != "" && branch != "":
		return "", fmt.Errorf("the repository has both a tag and a branch named %[1]s. Write ref=refs/tags/%[1]s or ref=refs/heads/%[1]s", ref)
	case named != "":
		return named, nil
	case shortID.MatchString(asID):
		return asID, nil
	case len(r.ids) == 0:
		return "", errors.New("the repository is empty")
	case ref == "":
		return "", errors.New("the repository has no default branch. Name a tag or branch with ?ref=NAME")
	}
	return "", fmt.Errorf("the repository has no tag or branch named %q.%s", ref, suggest.Hint(ref, r.names))
}
