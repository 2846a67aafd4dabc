package config

import (
	"net/http"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const (
	longestPollInterval = time.Hour
	mostPollRepeats     = 99
)

var stepContents = requestContents.and(contents{arguments: "format capture"})

// readStart, like readPoll, adds what its step captures to the scope of later requests.
func (s *sourceBlock) readStart(later *scope) {
	b := s.nested("start", stepContents.and(contents{arguments: "retries"}))
	later.jobKnown = s.sure("start")
	if b == nil {
		return
	}
	start := &providers.Start{
		Request: s.readStep(b, *later, http.MethodPost).render,
		Retries: b.integer("retries", 0, 0, mostRetries),
	}
	paths := s.stepFormat(b, &start.Format)
	start.Captures = b.readCaptures(paths, later)
	start.Format.Lookups = capturePaths(start.Captures)
	s.HTTP.Start = start
}

func (s *sourceBlock) readPoll(later *scope) {
	b := s.nested("poll", stepContents.and(conditionContents).and(contents{arguments: "fails_on interval repeats on_timeout"}))
	later.jobKnown = later.jobKnown && s.sure("poll")
	if b == nil {
		return
	}
	poll := &providers.Poll{
		FailsOn:       b.texts("fails_on"),
		Interval:      b.duration("interval", time.Minute),
		Repeats:       b.integer("repeats", 1, 0, mostPollRepeats),
		WarnOnTimeout: b.choice("on_timeout", "error", "error", "warn") == "warn",
	}
	if poll.Interval > longestPollInterval {
		b.invalid("interval", `This can be at most "1h". To wait longer, raise repeats.`)
	}
	paths := s.paths()
	if b.has("url") {
		poll.Request = s.readStep(b, *later, http.MethodGet).render
		paths = s.stepFormat(b, &poll.Format)
		poll.Captures = b.readCaptures(paths, later)
	} else {
		poll.Format = s.Format
		later.jobKnown = later.jobKnown && !b.has("capture")
		b.onlyWith(false, "when poll has a url of its own", "method", "query", "headers", "body", "format", "capture")
	}
	poll.Until = *b.condition(paths)
	poll.Format.Lookups = withoutNil(append(capturePaths(poll.Captures), poll.Until.Path))
	s.HTTP.Poll = poll
}

// stepFormat fills options, and returns them unless the format is in doubt.
func (s *sourceBlock) stepFormat(b *block, options *format.Options) *format.Options {
	*options = format.Options{Format: b.formatName(), Namespaces: s.Format.Namespaces, MaxSize: s.Format.MaxSize}
	if !b.sure("format") || !s.sure("namespaces") {
		return nil
	}
	return options
}

func (b *block) readCaptures(options *format.Options, later *scope) (captures []providers.Capture) {
	for _, pair := range b.pairs("capture") {
		capture := providers.Capture{Name: pair.Name}
		if !hclsyntax.ValidIdentifier(pair.Name) {
			b.invalid("capture", "%q cannot be read as job.NAME. Use letters, digits and underscores.", pair.Name)
		}
		if options != nil {
			var err error
			capture.Path, err = options.ParsePath(pair.Value)
			b.check("capture", err)
		}
		captures, later.job = append(captures, capture), append(later.job, pair.Name)
	}
	later.jobKnown = later.jobKnown && b.sure("capture")
	return captures
}

func capturePaths(captures []providers.Capture) (paths []*format.Path) {
	for _, capture := range captures {
		paths = append(paths, capture.Path)
	}
	return withoutNil(paths)
}
