package gitmodule

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/internal/lazy"
)

// Git runs the user's git, with the user's settings and credentials.
type Git struct {
	Environ []string
	// MayPrompt lets git and ssh ask for a password on the terminal.
	MayPrompt bool
}

// otherRepository has the variables that point git at the user's own repository, as they do in a hook.
var otherRepository = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_PREFIX", "GIT_DEFAULT_HASH",
}

// command returns a git that works on the bare repository in dir.
func (g Git) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	settings := []string{"-c", "protocol.ext.allow=never", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second

	// The last of a name wins, so the user can set these otherwise.
	cmd.Env = []string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=120"}
	for _, entry := range g.Environ {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.Contains(otherRepository, name) {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	cmd.Env = append(cmd.Env, "GIT_DIR="+dir)
	if !g.MayPrompt {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
		detach(cmd)
	}
	return cmd
}

var credentialsInURL = lazy.Regexp(`(https?://)[^/\s]*@`)

// run returns what git printed, or an error in git's own words.
func (g Git) run(ctx context.Context, dir string, args ...string) (string, error) {
	var out, complaint bytes.Buffer
	cmd := g.command(ctx, dir, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaint
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // ssh may leave a shared connection running
		return strings.TrimSpace(out.String()), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on the PATH. Install it, or run decant get on another machine and copy .decant/modules from there")
	case complaint.Len() == 0:
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return "", Refusal(credentialsInURL.ReplaceAllString(strings.TrimSpace(complaint.String()), "$1"))
}

// Refusal is what a git that failed has printed, without the credentials of URLs.
type Refusal string

func (r Refusal) Error() string { return string(r) }
