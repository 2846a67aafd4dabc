package binary

import (
	"bytes"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestRunReportsTheCommandsOwnMemoryAndFailure(t *testing.T) {
	decant, err := Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	decant = decant.In(t.TempDir())

	const ballastSize = 150 << 20
	ballast := bytes.Repeat([]byte{1}, ballastSize)
	result, err := decant.Run(t.Context(), "no-such-command")
	runtime.KeepAlive(ballast)

	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Errorf("error %v, want exit status 1", err)
	}
	if !strings.Contains(result.Stderr, "no-such-command") {
		t.Errorf("standard error is %q", result.Stderr)
	}
	if runtime.GOOS == "linux" && (result.PeakMemory == 0 || result.PeakMemory >= ballastSize) {
		t.Errorf("peak memory is %d, in a parent that holds %d", result.PeakMemory, ballastSize)
	}
}
