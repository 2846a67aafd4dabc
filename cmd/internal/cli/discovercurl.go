package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/curl"
)

// readCurl makes a curl command, in the argument or on standard input, the target.
func readCurl(cmd *cli.Command, opts *engine.DiscoverOptions) (err error) {
	text := opts.Target
	if text == standardInput {
		if cmd.Bool("pick") {
			return usageError(cmd, "-pick needs standard input for the keyboard, so give the curl command as an argument.")
		}
		// Windows PowerShell saves text as UTF-16.
		input := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
		read, err := io.ReadAll(io.LimitReader(input, 2*curl.MostBytes))
		if err != nil {
			return fmt.Errorf("cannot read standard input: %w", err)
		}
		text = string(read)
	} else if _, err := os.Stat(text); err == nil || !curl.Is(text) {
		return nil
	}
	if opts.Curl, err = curl.Parse(text); err != nil {
		return err
	}
	opts.Target = opts.Curl.URL.String()
	return nil
}
