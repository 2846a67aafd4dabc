package view

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// formatVersion rises in its second part when fields are added, and in its
// first when one changes its meaning or goes.
const formatVersion = "1.0"

// word is a string of decant's own. Unlike every plain string it is never
// masked, so a password that happens to be "error" cannot hide an error.
type word string

// versioned is a struct that embeds an envelope or a stamp, so that nothing is
// printed without its format_version.
type versioned interface{ isVersioned() }

func (envelope) isVersioned() {}
func (stamp) isVersioned()    {}

// envelope begins every document.
type envelope struct {
	FormatVersion word             `json:"format_version"`
	Type          word             `json:"type"`
	Diagnostics   []diagnosticJSON `json:"diagnostics"`
}

// stamp begins every line of JSONLines.
type stamp struct {
	FormatVersion word      `json:"format_version"`
	Type          word      `json:"type"`
	Time          time.Time `json:"time"`
}

func newStamp(kind word) stamp {
	return stamp{formatVersion, kind, time.Now().UTC().Truncate(time.Millisecond)}
}

// envelope takes the diagnostics that have waited for a document.
func (c *Console) envelope(kind word) envelope {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := envelope{formatVersion, kind, c.pending}
	c.pending, c.document = nil, true
	return e
}

func (c *Console) printDocument(document versioned) {
	c.printJSON(document, jsontext.WithIndent("  "))
}

// printJSON masks each string before it is encoded, so the result stays JSON.
func (c *Console) printJSON(value versioned, options ...json.Options) {
	scrub := json.MarshalToFunc(func(encoder *jsontext.Encoder, text string) error {
		return encoder.WriteToken(jsontext.String(c.Secrets.Scrub(text)))
	})
	encoded, err := json.Marshal(value, append(options, json.WithMarshalers(scrub), jsontext.AllowInvalidUTF8(true))...)
	if err != nil {
		panic(err) // the wire structs hold nothing that can fail
	}
	c.write(&c.Out, escapeInJSON(string(encoded))+"\n")
}

// escapeInJSON escapes the control characters that JSON allows in a string.
func escapeInJSON(encoded string) string {
	return escape(encoded, func(r rune) bool { return r != '\n' && isControl(r) }, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}
