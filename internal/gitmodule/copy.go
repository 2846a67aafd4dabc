package gitmodule

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// A module's folder may hold this much. Every command reads all of it, to compare it with the lock file.
const (
	mostFiles     = 10_000
	mostMegabytes = 256
)

// unsafeName matches what a file system could take for another file, or git for a repository with settings to obey.
var unsafeName = lazy.Regexp(`(?i)[\\\pC]|(^|/)(\.git|git~1)[. ]*(/|:|$)`)

// ErrNoFolder is in the error for a folder that the commit lacks.
var ErrNoFolder = errors.New("has no folder")

// Copy writes the files of one of the commit's folders into the empty directory to.
// A symbolic link becomes a copy of its file, so no link is ever written.
func (c *Commit) Copy(ctx context.Context, folder, to string) error {
	err := c.copy(ctx, folder, to)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Commit) copy(ctx context.Context, folder, to string) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	objects, err := c.start(ctx, "cat-file", "--batch", "--follow-symlinks")
	if err != nil {
		return err
	}
	defer objects.stop()

	tree, err := objects.open(c.ID, folder)
	if err != nil {
		return err
	}
	if tree.kind != "tree" {
		return fmt.Errorf("commit %.12s %w %s", c.ID, ErrNoFolder, folder)
	}
	if err := objects.copyContent(io.Discard, tree); err != nil {
		return err
	}
	names, err := c.listFiles(ctx, tree.id)
	if err != nil {
		return err
	}

	room := int64(mostMegabytes << 20)
	for _, name := range names {
		inRepository := path.Join(folder, name)
		file, err := objects.open(c.ID, inRepository)
		if err != nil {
			return err
		}
		room -= file.size
		switch {
		case file.kind != "blob":
			return fmt.Errorf("the symbolic link %s does not lead to a file of the repository. A fetched module cannot reach outside it", inRepository)
		case room < 0:
			return fmt.Errorf("the folder holds more than %d MB. Give the module a folder of its own, and name it as git::URL//FOLDER", mostMegabytes)
		}
		if err := objects.save(root, name, file); err != nil {
			return err
		}
	}
	return nil
}

// listFiles returns the paths of a tree's files and links. Submodules are left out.
func (c *Commit) listFiles(ctx context.Context, tree string) (names []string, err error) {
	listing, err := c.start(ctx, "ls-tree", "-r", "-t", "-z", tree)
	if err != nil {
		return nil, err
	}
	defer listing.stop()
	for range mostFiles + 1 {
		entry, err := listing.out.ReadString(0)
		if errors.Is(err, io.EOF) {
			return names, listing.cmd.Wait()
		}
		if err != nil {
			return nil, err
		}
		facts, name, _ := strings.Cut(strings.TrimSuffix(entry, "\x00"), "\t")
		if _, err := filepath.Localize(name); err != nil || unsafeName.MatchString(name) {
			return nil, fmt.Errorf("the folder holds %q, which is not a safe name for a file", name)
		}
		if strings.Contains(facts, " blob ") {
			names = append(names, name)
		}
	}
	return nil, fmt.Errorf("the folder holds more than %d files and folders. Give the module a folder of its own, and name it as git::URL//FOLDER", mostFiles)
}

// process is a git that is read as it writes.
type process struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func (c *Commit) start(ctx context.Context, args ...string) (*process, error) {
	cmd := c.git.command(ctx, c.dir, args...)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &process{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

// stop is for when all that is wanted has been read, so how git ends does not matter.
func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// object is what cat-file found. It has no kind if the path leads nowhere, or out of the repository.
type object struct {
	id, kind string
	size     int64
}

// open asks cat-file for a path of a commit. Its content must be read before the next.
func (p *process) open(commit, name string) (object, error) {
	if name == "." {
		name = ""
	}
	if _, err := fmt.Fprintf(p.in, "%s:%s\n", commit, name); err != nil {
		return object{}, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := p.out.ReadString('\n')
	if err != nil {
		return object{}, fmt.Errorf("git cat-file: %w", err)
	}
	fields := strings.Fields(header)
	if len(fields) != 3 || !wholeID.MatchString(fields[0]) {
		return object{}, nil
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return object{fields[0], fields[1], size}, err
}

func (p *process) copyContent(to io.Writer, o object) error {
	if _, err := io.CopyN(to, p.out, o.size); err != nil {
		return err
	}
	_, err := p.out.Discard(len("\n"))
	return err
}

func (p *process) save(root *os.Root, name string, o object) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the folder holds two files that this system would both name %s", name)
	}
	if err != nil {
		return err
	}
	return errors.Join(p.copyContent(file, o), file.Close())
}
