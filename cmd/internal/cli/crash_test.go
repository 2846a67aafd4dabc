package cli

import (
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
)

func overflow(depth int) int { return overflow(depth+1) + 1 } //nolint:staticcheck // it is meant to exhaust the stack

// These are what no recover can catch.
var crashes = map[string]func(){
	"panic: on another goroutine": func() { panic("on another goroutine") },
	"unlock of unlocked mutex":    func() { new(sync.Mutex).Unlock() },
	"stack overflow": func() {
		debug.SetMaxStack(1 << 20)
		overflow(0) //nolint:staticcheck // the crash is its effect
	},
}

func TestACrashDoesNotExitWithChanges(t *testing.T) {
	const variable = "DECANT_TEST_CRASH"
	if crash := crashes[os.Getenv(variable)]; crash != nil {
		Run([]string{"decant", "version"})
		go crash()
		select {}
	}
	for message := range crashes {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+message)
		output, _ := child.CombinedOutput()
		code := child.ProcessState.ExitCode()
		if code == exitSuccess || code == exitChanges || !strings.Contains(string(output), message) {
			t.Errorf("%s: exit code %d, and output:\n%s", message, code, output)
		}
	}
}
