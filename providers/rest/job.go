package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// awaitJob runs the start step and a poll with a URL of its own. It reports
// false if ignore_when says that the job has ended without data.
func (r *reading) awaitJob(ctx context.Context) (hasData bool, err error) {
	if start := r.spec.Start; start != nil {
		req, err := r.render(start.Request, r.fetch.Scope, http.MethodPost)
		if err != nil {
			return false, fmt.Errorf("start: %w", err)
		}
		c := &call{sender: r.sender, request: req, step: "start", retries: start.Retries}
		err = r.runStep(ctx, c, start.Format, len(start.Captures) > 0, func(a answer) error {
			return cmp.Or(r.judge(a, false), r.capture(start.Captures, a))
		})
		if err != nil {
			return false, err
		}
	}
	poll := r.spec.Poll
	if poll == nil || poll.Request == nil {
		return true, nil
	}
	req, err := r.render(poll.Request, r.fetch.Scope, http.MethodGet)
	if err != nil {
		return false, fmt.Errorf("poll: %w", err)
	}
	hasData = true
	err = r.repeat(ctx, req, func() (pending string, err error) {
		c := &call{sender: r.sender, request: req, step: "poll", retries: r.spec.Retries}
		err = r.runStep(ctx, c, poll.Format, poll.Until.Path != nil, func(a answer) (err error) {
			pending, err = r.checkPoll(a)
			err = cmp.Or(r.judge(a, err == nil && pending == ""), err)
			if errors.Is(err, errIgnored) {
				hasData = false
				r.sender.Observe(providers.Activity{Bare: &providers.BareAnswer{Response: r.response(c.reply), Origin: c.name(), Ignored: true, ByCondition: true}})
				return nil
			}
			if err != nil || pending != "" {
				return err
			}
			return r.capture(poll.Captures, a)
		})
		return pending, err
	})
	return hasData, err
}

// runStep hands use the answer to a job's request. Its body may be empty, and
// unless mustParse, anything.
func (r *reading) runStep(ctx context.Context, c *call, options format.Options, mustParse bool, use func(answer) error) error {
	options.Format, options.Stream = cmp.Or(options.Format, format.JSON), false
	options.MaxSize = cmp.Or(options.MaxSize, r.options.MaxSize)
	c.reconsider = func(reply *reply) error { return r.judgeRefusal(reply, false) }
	return c.do(ctx, func(reply *reply) (err error) {
		if err := readWhole(reply, options.MaxSize); err != nil {
			return err
		}
		a := answer{header: reply.Header}
		if len(reply.start) > 0 {
			a.document, err = r.sender.parseOne(reply, options)
			if err != nil && mustParse {
				return err
			}
		}
		a.in = func(name format.Name) *format.Document {
			if name != options.Format {
				return nil // the path is meant for other answers
			}
			return a.document
		}
		return use(a)
	})
}

// parseOne parses a buffered reply that is no archive.
func (s *sender) parseOne(reply *reply, options format.Options) (*format.Document, error) {
	in := s.inputOf(reply, false)
	in.Name = ""
	for document, err := range format.Open(in, options) {
		return document, err
	}
	return nil, nil
}

// repeat sends a poll's request until it reports nothing pending.
func (r *reading) repeat(ctx context.Context, req web.Request, send func() (pending string, err error)) error {
	poll := r.spec.Poll
	for sent := 1; ; sent++ {
		pending, err := send()
		if err != nil || pending == "" {
			return err
		}
		if sent > poll.Repeats {
			late := fmt.Sprintf("%s %s: not ready at request %d of %[3]d: %s", req.Method, r.sender.showURL(req.URL), sent, pending)
			if poll.WarnOnTimeout {
				return fmt.Errorf("%w: %s", providers.ErrSkipped, late)
			}
			return fmt.Errorf("%s. To wait longer, raise repeats or interval in poll", late)
		}
		if err := r.sender.pause(ctx, poll.Interval, "poll: "+pending); err != nil {
			return err
		}
	}
}

// checkPoll returns what a says instead of what the poll waits for, if anything.
func (r *reading) checkPoll(a answer) (pending string, err error) {
	poll := r.spec.Poll
	found, holds, err := a.test(poll.Until)
	switch {
	case err != nil:
		return "", err
	case len(poll.FailsOn) > 0 && found.Kind != schema.Missing && (format.Condition{Equals: poll.FailsOn}).Holds(found):
		return "", fmt.Errorf("%s, which fails_on lists", r.state(poll.Until, found))
	case holds:
		return "", nil
	}
	return r.state(poll.Until, found), nil
}

// capture makes values of a available to later requests as job.NAME.
func (r *reading) capture(captures []providers.Capture, a answer) error {
	job := slices.Clone(r.fetch.Scope.Job)
	for _, c := range captures {
		value, err := a.value(c.Path, "")
		if err != nil {
			return err
		}
		if value.Kind == schema.Null && r.spec.Poll != nil && slices.Contains(r.spec.Poll.Captures, c) {
			return fmt.Errorf(`there is no value at %s to capture as job.%s. If null there means that the job has no data, `+
				`give the source an ignore_when block with path = %[1]q and equals = "null"`, c.Path, c.Name)
		}
		if value.IsEmpty() {
			return fmt.Errorf("there is no value at %s to capture as job.%s", c.Path, c.Name)
		}
		job = slices.DeleteFunc(job, func(f providers.Field) bool { return f.Name == c.Name })
		job = append(job, providers.Field{Name: c.Name, Value: value})
	}
	r.fetch.Scope.Job = job
	return nil
}
