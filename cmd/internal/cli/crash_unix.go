//go:build unix

package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// forbidCoreDump keeps the secrets in memory off the disk.
func forbidCoreDump() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // lowering a limit is always allowed
}

// runInChild is for the first process of a container, which the kernel does not
// let abort. It reports false if there is no child, and the caller must do the work.
func runInChild(args []string) (code int, ran bool) {
	self, err := os.Executable()
	if err != nil {
		return 0, false
	}
	child := &exec.Cmd{Path: self, Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	// In a group of its own, the child gets each interrupt once. It takes over
	// the terminal, if there is one, to be able to ask for approval.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for fd, file := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if isTerminal(file) {
			child.SysProcAttr.Foreground, child.SysProcAttr.Ctty = true, fd
		}
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if child.Start() != nil {
		return 0, false
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // it may have just ended
		}
	}()
	if failure, ok := errors.AsType[*exec.ExitError](child.Wait()); ok && !failure.Exited() {
		fmt.Fprintf(os.Stderr, "Error: decant was ended by a %v\n", failure)
		return exitError, true
	}
	return child.ProcessState.ExitCode(), true
}
