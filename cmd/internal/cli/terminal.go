package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/decant/decant/cmd/internal/view"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func output(file *os.File) view.Output {
	if !isTerminal(file) || os.Getenv("TERM") == "dumb" {
		return view.Output{Writer: file}
	}
	lipgloss.EnableLegacyWindowsANSI(file)
	return view.Output{
		Writer: file,
		Colour: os.Getenv("NO_COLOR") == "",
		Size: func() (width, height int) {
			if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width, height
			}
			return 80, 24
		},
	}
}

// watchSignals returns a context that the first interrupt cancels. The second
// ends the process.
func (a *app) watchSignals() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		if _, open := <-signals; !open {
			return
		}
		// Printing can block on a full pipe, which must not keep decant from exiting.
		go func() {
			// It is plain text in every mode, as a signal can come before the mode is set.
			a.console.Notef("\nInterrupted. Stopping safely: what is not committed is rolled back.\nInterrupt again to exit at once.\n")
			cancel(errors.New("interrupted"))
		}()
		if _, open := <-signals; open {
			os.Exit(exitError)
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}

// confirm asks a question, and returns no error if the answer is "yes".
func (a *app) confirm(ctx context.Context, question string) error {
	a.console.Printf("\n%s\n  Only \"yes\" approves.\n\n  Enter a value: ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // a closed input is a no
		answer <- line
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answer:
		if strings.TrimSpace(line) == "yes" {
			return nil
		}
	}
	a.console.Printf("\nCancelled. Nothing was changed.\n")
	return errReported
}
