package sftp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
)

// store is a stored.Store.
type store struct {
	*connection
	server   string // as in sftp://HOST
	fetch    providers.Fetch
	listedAt time.Time
}

func (s *store) List(_ context.Context, pattern string) ([]providers.File, error) {
	pattern = strings.TrimPrefix(pattern, "~/")
	stored.Observe(s.fetch, providers.Activity{Requests: 1})
	var files []providers.File
	var brokenLinks []string
	err := s.await(func() (err error) {
		files, brokenLinks, err = s.find(pattern)
		if err == nil && len(files) == 0 {
			err = s.noMatch(pattern)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s on %s: %w", pattern, s.server, err)
	}
	for _, link := range brokenLinks {
		stored.DoubtLink(s.fetch, link+" on "+s.server)
	}
	s.listedAt = time.Now()
	return files, nil
}

func (s *store) find(pattern string, options ...doublestar.GlobOption) (files []providers.File, brokenLinks []string, err error) {
	if glob.MayBeName(pattern) {
		if info, err := s.client.Stat(s.absolute(pattern)); err == nil && info.Mode().IsRegular() {
			return []providers.File{s.fileOf(s.absolute(pattern), info)}, nil, nil
		}
	}
	base, rest := doublestar.SplitPattern(path.Clean(pattern))
	t := &tree{store: s, root: s.absolute(base), isDeep: strings.Contains(rest, "**"), known: map[string]fs.FileInfo{}}
	names, links, err := glob.Find(t, rest, options...)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		info, err := t.Stat(name)
		if err != nil {
			return nil, nil, err
		}
		if info.Mode().IsRegular() {
			files = append(files, s.fileOf(path.Join(t.root, name), info))
		}
	}
	return files, each.Map(links, func(link string) string { return path.Join(t.root, link) }), nil
}

func (s *store) noMatch(pattern string) error {
	if info, err := s.client.Stat(s.absolute(pattern)); err == nil && info.IsDir() {
		return fmt.Errorf("it is a folder: name its files, as in %s", path.Join(pattern, "*"))
	}
	if near, _, _ := s.find(pattern, doublestar.WithCaseInsensitive()); len(near) > 0 {
		return fmt.Errorf("no file matches; %s differs in letter case", near[0].Name)
	}
	return fmt.Errorf("no file matches. A relative path starts at %s, folders are separated by /, and only ** crosses them", s.home)
}

func (s *store) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.home, name)
}

// fileOf names a file from the home folder, so that only_new knows it however path spells the way there.
func (s *store) fileOf(absolute string, info fs.FileInfo) providers.File {
	stamp := info.ModTime().UTC().Format(time.RFC3339)
	name := strings.TrimPrefix(absolute, strings.TrimSuffix(s.home, "/")+"/")
	// A digest would take another download, so any write counts as a change.
	return providers.File{Name: name, Size: info.Size(), Stamp: stamp, Digest: func() string { return stamp }}
}

// tree is the part of an fs.FS that a glob uses.
type tree struct {
	*store
	root   string
	isDeep bool                   // the glob follows folders to any depth
	known  map[string]fs.FileInfo // from folders' listings, which saves a round trip for each file
}

func (t *tree) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (t *tree) ReadLink(string) (string, error) { return "", errors.ErrUnsupported }

func (t *tree) Lstat(name string) (fs.FileInfo, error) {
	return t.client.Lstat(path.Join(t.root, name))
}

func (t *tree) Stat(name string) (fs.FileInfo, error) {
	name = path.Join(t.root, name)
	listed := t.known[name]
	if listed != nil && listed.Mode()&fs.ModeSymlink == 0 {
		return listed, nil
	}
	info, err := t.client.Stat(name)
	if err == nil && listed != nil && info.IsDir() && t.isDeep {
		err = t.refuseLoop(name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return info, nil
}

// refuseLoop keeps ** from finding the same files again and again, under ever longer names.
func (t *tree) refuseLoop(link string) error {
	target, err := t.client.RealPath(link)
	for above := link; err == nil && above != path.Dir(above); {
		above = path.Dir(above)
		var resolved string
		if resolved, err = t.client.RealPath(above); err == nil && resolved == target {
			return errors.New("this link leads back to a folder above it, so ** would never end. Name the folders with * instead")
		}
	}
	return err
}

func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) {
	folder := path.Join(t.root, name)
	infos, err := t.client.ReadDir(folder)
	if err == nil && len(infos) == 0 {
		// OpenSSH lists a folder as empty if the account may read it but not enter it.
		if _, entering := t.client.Stat(folder + "/."); errors.Is(entering, fs.ErrPermission) {
			err = entering
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the folder %s: %w", folder, err)
	}
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i], t.known[path.Join(folder, info.Name())] = fs.FileInfoToDirEntry(info), info
	}
	return entries, nil
}
