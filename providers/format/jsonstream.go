package format

import (
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/providers/format/internal/complaint"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/window"
	"github.com/decant/decant/providers/schema"
)

// jsonStream reads tokens down to the records, and holds only one record and
// the values outside it that some path asks for.
type jsonStream struct {
	content
	jsonWalk
	in *jsonscan.Stream
}

// around is a value that encloses the records, as a stream passes through it.
type around struct {
	depth   int // how many steps have been taken
	level   int
	spot    selector.Spot
	since   int   // records emitted before this level's value began
	lookups []int // the questions whose paths lead here
}

func (s *jsonStream) walk(w *walk) error {
	s.pass, s.in = w, jsonscan.NewStream(window.New(s.stream, &w.turn))
	root := around{spot: w.matcher.Enter(0, selector.Position{})}
	for i := range s.questions {
		root.lookups = append(root.lookups, i)
	}
	if err := s.enter(root); err != nil {
		return err
	}
	if err := s.in.End(); err != nil {
		return s.explain(err)
	}
	if !s.found && !w.list.optional {
		return s.start.missing(w.list)
	}
	return nil
}

// enter reads the next value, to which the step at.depth applies.
func (s *jsonStream) enter(at around) error {
	step, opener := &s.pass.list.steps[at.depth], s.in.Peek()
	opens := opener == '[' || opener == '{' && step.Kind != jsonpath.Items && !s.isLone(at.depth)
	if !opens { // the value holds one record at most
		value, err := s.keep(at)
		if err != nil {
			return err
		}
		s.descend(&jsonscan.Text{S: value}, 0, s.pass.list.steps[at.depth:], at.level+1)
		return s.err
	}
	s.found = s.found || isList(step, opener, s.pass.list)
	s.noteList(step, opener)
	if path := at.spot.NeedsWhole(); path != "" {
		return needsWhole(path)
	}
	for _, i := range at.lookups {
		if len(s.questions[i].json) == at.depth {
			return needsWhole(s.questions[i].String())
		}
	}
	if err := s.in.Enter(); err != nil {
		return err
	}
	return s.children(at, opener == '{')
}

// isLone reports whether the next value, an object, is the one element of the list that a step expects.
func (s *jsonStream) isLone(depth int) bool {
	judge := s.pass.list.steps[depth].Judge(s.pass.expected[depth])
	if judge == nil {
		return false
	}
	// A failure ends the scouting early, and comes up again for the stream itself.
	scout := s.in.Scout()
	for goesOn := scout.Enter() == nil; goesOn; {
		name, more, _ := scout.Next()
		if !more || !judge.Begin(name, scout.Peek()) {
			break
		}
		value, err := scout.Value()
		goesOn = err == nil && judge.End(name, value)
	}
	return judge.IsLone()
}

func (s *jsonStream) children(at around, inObject bool) error {
	step := &s.pass.list.steps[at.depth]
	byName := func(i int) bool { return s.questions[i].json[at.depth].Kind == jsonpath.Name }
	seen := map[string]bool{} // the names that some path has taken, since only the first of two counts
	for c := (jsonpath.Child{InObject: inObject}); ; c.Index++ {
		name, more, err := s.in.Next()
		if !more {
			return s.explain(err)
		}
		child := around{depth: at.depth + 1, level: at.level, since: at.since}
		repeated := false
		if inObject {
			c.Key = name
			repeated = seen[c.Key]
			if !repeated {
				child.spot = at.spot.Member(c.Key)
			}
		}
		child.lookups = s.following(at, c, repeated)
		selected := step.Admits(c) && (step.Many() || !repeated)
		if inObject && (selected && !step.Many() || !child.spot.Idle() || slices.ContainsFunc(child.lookups, byName)) {
			seen[c.Key] = true
		}
		if err := s.child(child, c, selected); err != nil {
			return err
		}
	}
}

func (s *jsonStream) child(at around, c jsonpath.Child, selected bool) error {
	step := &s.pass.list.steps[at.depth-1]
	complains := at.level == 0 && complaint.IsName(c.Key)
	switch {
	case !selected && at.spot.Idle() && len(at.lookups) == 0 && !complains:
		return s.explain(s.in.Skip())
	case !selected || at.depth == len(s.pass.list.steps):
		value, err := s.keep(at)
		if err == nil && complains {
			s.pass.outline.noteMember(c.Key, value)
			s.pass.outline.listed = s.pass.outline.listed && (!selected || s.pass.outline.complaint == "")
		}
		if err != nil || !selected || !step.Passes(value) {
			return err
		}
		return s.emit(value, at.level+1, c)
	case !step.Many():
		return s.enter(at)
	case !at.spot.Idle():
		return needsWhole(c.Key)
	}
	at.level, at.since = at.level+1, s.emitted
	at.spot = s.pass.matcher.Enter(at.level, c)
	defer at.spot.Leave()
	return s.enter(at)
}

// following returns the open lookups that lead on into c.
func (s *jsonStream) following(at around, c jsonpath.Child, repeated bool) (lookups []int) {
	for _, i := range at.lookups {
		switch step := &s.questions[i].json[at.depth]; {
		case step.FromEnd() && !c.InObject:
			s.values[i] = schema.Raw{} // each element is the last so far
		case s.values[i].Kind != schema.Missing, !step.Admits(c), repeated && !step.Many():
			continue
		}
		lookups = append(lookups, i)
	}
	return lookups
}

// keep reads the next value whole, and shows it to the paths that lead into it.
func (s *jsonStream) keep(at around) (string, error) {
	value, err := s.in.Value()
	if err != nil {
		return "", s.explain(err)
	}
	for _, i := range at.lookups {
		if steps := s.questions[i].json; at.depth == 0 || steps[at.depth-1].Passes(value) {
			s.values[i] = s.questions[i].inJSON(&jsonscan.Text{S: value}, 0, steps[at.depth:])
		}
	}
	if at.spot.Idle() {
		return value, nil
	}
	at.spot.JSON(&jsonscan.Text{S: value}, 0)
	if path := at.spot.Found(); path != "" && s.emitted > at.since {
		return "", fmt.Errorf("%s comes after the records that need it, so a stream cannot serve it; remove `stream = true`", path)
	}
	return value, nil
}

// explain is for an error of s.in, or nil.
func (s *jsonStream) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, isSyntax := errors.AsType[*jsonscan.StreamError](err); isSyntax {
		return explainInvalidJSON(s.start, fmt.Errorf("invalid JSON %w", err))
	}
	if errors.Is(err, jsonscan.ErrMoreFollows) {
		return s.start.explain(fmt.Errorf("invalid JSON: %w; %s", err, ndjsonAdvice))
	}
	return err
}
