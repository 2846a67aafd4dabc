package config

import (
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const longestPollInterval = time.Hour

// readStart, like readPoll, adds what its step captures to the scope of later requests.
func (s *sourceBlock) readStart() {
	b := s.nested("start")
	s.context.jobKnown = s.Sure("start")
	if b == nil {
		return
	}
	start := &providers.Start{
		Request: s.readStep(b).render,
		Retries: b.Integer("retries"),
	}
	start.Format = s.stepFormat(b)
	start.Captures = s.readCaptures(b)
	start.Format.Lookups = capturePaths(start.Captures)
	s.HTTP.Start = start
}

func (s *sourceBlock) readPoll() {
	b := s.nested("poll")
	s.context.jobKnown = s.context.jobKnown && s.Sure("poll")
	if b == nil {
		return
	}
	poll := &providers.Poll{
		FailsOn:       b.Texts("fails_on"),
		Interval:      b.Duration("interval"),
		Repeats:       b.Integer("repeats"),
		WarnOnTimeout: b.Text("on_timeout") == "warn",
	}
	if poll.Interval > longestPollInterval {
		b.Invalid("interval", `This can be at most "1h". To wait longer, raise repeats.`)
	}
	if b.Has("url") {
		b.expression("url")
		b.Require("url") // a null does not mean the source's own
		poll.Request = s.readStep(b).render
		poll.Format = s.stepFormat(b)
		poll.Captures = s.readCaptures(b)
	} else {
		poll.Format = s.Format
		s.context.jobKnown = s.context.jobKnown && !b.Has("capture")
		b.OnlyWith(false, "when poll has a url of its own", "method", "query", "headers", "body", "format", "capture")
	}
	poll.Until = *b.condition()
	poll.Format.Lookups = withoutNil(append(capturePaths(poll.Captures), poll.Until.Path))
	s.HTTP.Poll = poll
}

// stepFormat returns the format of a step's responses, and has b compile its paths for that.
func (s *sourceBlock) stepFormat(b *block) format.Options {
	options := format.Options{Format: format.Name(b.Text("format")), Namespaces: s.Format.Namespaces, MaxSize: s.Format.MaxSize}
	b.documents = nil
	if b.Sure("format") && s.Sure("namespaces") {
		b.documents = &options
	}
	return options
}

func (s *sourceBlock) readCaptures(b *block) (captures []providers.Capture) {
	for _, pair := range b.Pairs("capture") {
		capture := providers.Capture{Name: pair.Name}
		if !hclsyntax.ValidIdentifier(pair.Name) {
			b.Invalid("capture", "%q cannot be read as job.NAME. Use letters, digits and underscores.", pair.Name)
		}
		if b.documents != nil {
			var err error
			capture.Path, err = b.documents.ParsePath(pair.Value)
			b.check("capture", err)
		}
		captures = append(captures, capture)
		s.context.job = append(s.context.job, pair.Name)
	}
	s.context.jobKnown = s.context.jobKnown && b.Sure("capture")
	return captures
}

func capturePaths(captures []providers.Capture) (paths []*format.Path) {
	for _, capture := range captures {
		paths = append(paths, capture.Path)
	}
	return withoutNil(paths)
}
