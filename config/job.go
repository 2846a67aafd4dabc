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
	start := &providers.Start{Request: s.readStep(b).render, Retries: b.Integer("retries")}
	start.Format, start.Captures = s.readResponse(b)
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
		poll.Format, poll.Captures = s.readResponse(b)
	} else {
		poll.Format = s.Format
		s.context.jobKnown = s.context.jobKnown && !b.Has("capture")
		b.OnlyWith(false, "when poll has a url of its own", "method", "query", "headers", "body", "format", "capture")
	}
	poll.Until = b.condition()
	poll.Format.Lookups = withoutNil(append(poll.Format.Lookups, poll.Until.Path))
	s.HTTP.Poll = poll
}

// readResponse reads the format of a step's responses, and what it captures from
// them. From here on, b compiles its paths for that format.
func (s *sourceBlock) readResponse(b *block) (options format.Options, captures []providers.Capture) {
	options = format.Options{Format: format.Name(b.Text("format")), Namespaces: s.Format.Namespaces, MaxSize: s.Format.MaxSize}
	b.documents, b.foreign = nil, nil
	if b.Sure("format") && s.Sure("namespaces") {
		b.documents = &options
	}
	for _, pair := range b.Pairs("capture") {
		if !hclsyntax.ValidIdentifier(pair.Name) {
			b.Invalid("capture", "%q cannot be read as job.NAME. Use letters, digits and underscores.", pair.Name)
		}
		capture := providers.Capture{Name: pair.Name}
		if b.documents != nil {
			var err error
			capture.Path, err = options.ParsePath(pair.Value)
			b.check("capture", err)
		}
		captures = append(captures, capture)
		options.Lookups = withoutNil(append(options.Lookups, capture.Path))
		s.context.job = append(s.context.job, pair.Name)
	}
	s.context.jobKnown = s.context.jobKnown && b.Sure("capture")
	return options, captures
}
