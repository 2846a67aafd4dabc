package format

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/lazy"
)

// excerpt is the start of a document, for errors to quote.
type excerpt struct {
	text  string
	scrub func(string) string

	rest io.Reader // of a stream
	seen strings.Builder
}

const (
	// So much more is masked than shown that no secret is cut before it is masked.
	maskedBytes = 64 << 10
	shownRunes  = 200
)

// watch reads enough of a stream to check its start, and returns all of it.
func (e *excerpt) watch(stream io.Reader) (io.Reader, error) {
	const enough = len("<!doctype html")
	e.rest = stream
	piece := make([]byte, 512)
	for len(strings.TrimSpace(e.text)) < enough && len(e.text) < maskedBytes {
		if _, err := e.Read(piece); err == io.EOF { //nolint:errorlint // a reader's wrapped EOF is a failure
			break
		} else if err != nil {
			return nil, err
		}
	}
	return io.MultiReader(strings.NewReader(e.text), e), nil
}

func (e *excerpt) Read(p []byte) (int, error) {
	n, err := e.rest.Read(p)
	if e.seen.Len() < maskedBytes {
		e.seen.Write(p[:n])
		e.text = e.seen.String()
	}
	return n, err
}

// String ends a stream, by reading on so as not to stop inside a secret.
func (e *excerpt) String() string {
	if e.rest != nil {
		_, _ = io.CopyN(io.Discard, e, int64(maskedBytes-len(e.text))) // another error is being reported
	}
	return quote(e.text, e.scrub)
}

// quote returns the start of text on one line, without secrets.
func quote(text string, scrub func(string) string) string {
	if text == "" {
		return ""
	}
	text = text[:min(len(text), maskedBytes)]
	if scrub != nil {
		text = scrub(text)
	}
	shown := []rune(strings.Join(strings.Fields(text), " "))
	if len(shown) > shownRunes {
		shown = append(shown[:shownRunes], '…')
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(shown))
}

// explain adds what the document begins with to err.
func (e *excerpt) explain(err error) error { return fmt.Errorf("%w. It begins: %s", err, e) }

func (e *excerpt) missing(list recordList) error {
	return &missingError{e.explain(fmt.Errorf("the document has no list of records at %s; correct `records`, or set `records_optional = true` if it may be absent", list.path))}
}

var htmlStart = lazy.Regexp(`(?is)^(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype\s+html|html[\s>])`)

// check refuses a document that is plainly not of its format.
func (e *excerpt) check(f format) error {
	text := strings.TrimSpace(e.text)
	text = text[:min(len(text), 1024)]
	name := func() string { return strings.ToUpper(string(f.describe().name)) }
	switch {
	case text == "" && len(e.text) < maskedBytes, text == "" && e.rest == nil:
		return fmt.Errorf("%w; set `records_optional = true` if that means no records", ErrEmpty)
	case f.describe().Paths == NoPaths || text == "":
		return nil
	case text[0] == '<' && htmlStart.MatchString(text):
		return e.explain(fmt.Errorf("the document is an HTML page, not %s, as a login or error page would be; check the URL and the credentials", name()))
	case strings.Contains(text[:min(len(text), 4)], "\x00"):
		return errors.New("the document holds NUL bytes, as UTF-16 without a byte order mark does; set `encoding` to \"utf-16le\" or \"utf-16be\"")
	case strings.HasPrefix(text, "PK\x03\x04"):
		return ErrZip
	case f.contradicts(text):
		return e.explain(fmt.Errorf("the document is not %s; check `format`", name()))
	}
	return nil
}
