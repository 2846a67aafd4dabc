// Package binary builds the decant command and runs it as a user would.
package binary

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const module = "github.com/decant/decant"

// Decant is a built command, and where and how it runs.
type Decant struct {
	Path string
	Dir  string   // the working directory
	Env  []string // NAME=VALUE, added to this process's
}

// Checkout returns the root of the source tree, from anywhere inside it.
func Checkout(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Root}}", module+"/cmd/decant").Output()
	if err != nil {
		return "", fmt.Errorf("run this inside a checkout of decant, with go on the PATH: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Build compiles the checkout's command into dir.
func Build(ctx context.Context, dir string) (Decant, error) { return build(ctx, dir, "/cmd/decant") }

// BuildProfiled is Build for a command that leaves a CPU profile of each run in the folder profiles.
func BuildProfiled(ctx context.Context, dir, profiles string) (Decant, error) {
	profiles, err := filepath.Abs(profiles)
	if err == nil {
		err = errors.Join(os.MkdirAll(profiles, 0o750), os.Setenv("PROFILE_FOLDER", profiles))
	}
	if err != nil {
		return Decant{}, err
	}
	return build(ctx, dir, "/cmd/internal/profiled")
}

func build(ctx context.Context, dir, command string) (Decant, error) {
	path := filepath.Join(dir, "decant")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	out, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", path, module+command).CombinedOutput()
	if err != nil {
		return Decant{}, fmt.Errorf("building decant (run this inside its checkout): %w\n%s", err, out)
	}
	return Decant{Path: path}, touchSources(ctx)
}

// touchSources lists the folders that the command is built from. Go's test
// cache knows only the files that a test's own process has looked at, and
// would otherwise report a pass for code that has changed since.
func touchSources(ctx context.Context) error {
	const ownFolders = "{{if and .Module .Module.Main}}{{println .Dir}}{{println .Module.Dir}}{{end}}"
	out, err := exec.CommandContext(ctx, "go", "list", "-deps", "-f", ownFolders, module+"/cmd/decant").Output()
	if err != nil {
		return fmt.Errorf("listing decant's packages: %w", err)
	}
	for folder := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if _, err := os.ReadDir(folder); err != nil {
			return err
		}
	}
	return nil
}

// In returns the same command with another directory and environment.
func (d Decant) In(dir string, env ...string) Decant {
	return Decant{Path: d.Path, Dir: dir, Env: env}
}

// Command prepares a process, which is killed when ctx ends.
func (d Decant) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.Path, args...)
	cmd.Dir = d.Dir
	cmd.Env = append(cmd.Environ(), d.Env...)
	return cmd
}

// Result is what one run printed and used.
type Result struct {
	Stdout, Stderr string
	Wall, CPU      time.Duration
	PeakMemory     int64 // resident bytes; 0 on systems without /proc
}

// Run runs the command to its end. Unless that is exit status 0, the error
// wraps an *exec.ExitError and quotes the output.
func (d Decant) Run(ctx context.Context, args ...string) (Result, error) {
	var stdout, stderr bytes.Buffer
	cmd := d.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	peak := make(chan int64)
	go func() { peak <- watchMemory(cmd.Process) }()
	err := cmd.Wait()
	result := Result{Wall: time.Since(started), Stdout: stdout.String(), Stderr: stderr.String(), PeakMemory: <-peak}
	result.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if err != nil {
		return result, fmt.Errorf("decant %s: %w\n%s%s", strings.Join(args, " "), err, result.Stdout, result.Stderr)
	}
	return result, nil
}

// watchMemory follows a process's high-water mark until it has ended. The
// figure that Linux reports at exit would not do: it starts from the size of
// the parent.
func watchMemory(process *os.Process) int64 {
	var kilobytes int64
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid)) // gone once it has ended
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return kilobytes << 10
		}
		_, _ = fmt.Sscan(rest, &kilobytes)
		time.Sleep(5 * time.Millisecond)
	}
}
