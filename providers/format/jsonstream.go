package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/format/internal/complaint"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/schema"
)

// jsonStream reads tokens down to the records, and holds only one record and
// the values outside it that some path asks for.
type jsonStream struct {
	content
	jsonWalk
	input   peeker
	guard   limit.Reader
	decoder *jsontext.Decoder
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
	s.pass, s.input.r = w, s.stream
	s.guard = limit.Reader{R: &s.input, Turn: w.turn}
	s.decoder = newDecoder(&s.guard)
	root := around{spot: w.matcher.Enter(0, selector.Position{})}
	for i := range s.questions {
		root.lookups = append(root.lookups, i)
	}
	if err := s.enter(root); err != nil {
		return err
	}
	switch _, err := s.decoder.ReadToken(); {
	case err == nil:
		return s.start.explain(errors.New("invalid JSON: more follows the end of the document; " + ndjsonAdvice))
	case err != io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
		return s.explain(err)
	case !s.found && !w.list.optional:
		return s.start.missing(w.list)
	}
	return nil
}

// enter reads the next value, to which the step at.depth applies.
func (s *jsonStream) enter(at around) error {
	step, opener := &s.pass.list.steps[at.depth], byte(s.decoder.PeekKind())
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
	if _, err := s.token(); err != nil {
		return err
	}
	if err := s.children(at, opener == '{'); err != nil {
		return err
	}
	_, err := s.token()
	return err
}

// isLone reports whether the next value, an object, is the one element of the list that a step expects.
func (s *jsonStream) isLone(depth int) bool {
	judge := s.pass.list.steps[depth].Judge(s.pass.expected[depth])
	if judge == nil {
		return false
	}
	s.input.show(s.decoder, judge, s.pass.turn)
	return judge.IsLone()
}

func (s *jsonStream) children(at around, inObject bool) error {
	step := &s.pass.list.steps[at.depth]
	byName := func(i int) bool { return s.questions[i].json[at.depth].Kind == jsonpath.Name }
	seen := map[string]bool{} // the names that some path has taken, since only the first of two counts
	for c := (jsonpath.Child{InObject: inObject}); byte(s.decoder.PeekKind())|0x20 != '}'; c.Index++ {
		child := around{depth: at.depth + 1, level: at.level, since: at.since}
		repeated := false
		if inObject {
			name, err := s.token()
			if err != nil {
				return err
			}
			c.Key = name.String()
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
	return nil
}

func (s *jsonStream) child(at around, c jsonpath.Child, selected bool) error {
	step := &s.pass.list.steps[at.depth-1]
	complains := at.level == 0 && complaint.IsName(c.Key)
	switch {
	case !selected && at.spot.Idle() && len(at.lookups) == 0 && !complains:
		return s.skip()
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
	s.guard.Mark()
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return "", s.explain(err)
	}
	if err := s.checkDepth(raw); err != nil {
		return "", err
	}
	value := string(raw)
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

// checkDepth scans again only the rare value with enough brackets to be too deep.
func (s *jsonStream) checkDepth(value []byte) error {
	outside := s.decoder.StackDepth()
	if outside+bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= limit.Depth {
		return nil
	}
	_, err := jsonscan.Validate(strings.Repeat("[", outside)+string(value)+strings.Repeat("]", outside), -1)
	return err
}

func (s *jsonStream) skip() error {
	for outside := s.decoder.StackDepth(); ; {
		if _, err := s.token(); err != nil || s.decoder.StackDepth() == outside {
			return err
		}
	}
}

func (s *jsonStream) token() (jsontext.Token, error) {
	s.guard.Mark()
	token, err := s.decoder.ReadToken()
	switch {
	case err != nil:
		return token, s.explain(err)
	case s.decoder.StackDepth() > limit.Depth:
		return token, limit.ErrDepth
	}
	return token, nil
}

func (s *jsonStream) explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, limit.ErrRecordBytes):
		return limit.ErrRecordBytes
	case !errors.As(err, &syntax):
		return cmp.Or(errors.Unwrap(err), err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return cutJSON(int(syntax.ByteOffset))
	case strings.Contains(syntax.Err.Error(), "max depth"):
		return limit.ErrDepth
	}
	return s.start.explain(fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err))
}

// peeker is a stream that can be read ahead of its decoder.
type peeker struct {
	r     io.Reader
	ahead bytes.Buffer
}

func (p *peeker) Read(to []byte) (int, error) {
	if p.ahead.Len() > 0 {
		return p.ahead.Read(to)
	}
	return p.r.Read(to)
}

// show reads ahead, to show judge the members of the object that decoder reads next.
// A failure ends that early, and comes up again for the decoder itself.
func (p *peeker) show(decoder *jsontext.Decoder, judge *jsonpath.Judge, turn *limit.Turn) {
	buffered := bytes.TrimLeft(decoder.UnreadBuffer(), " \t\r\n,:")
	rest := io.MultiReader(bytes.NewReader(buffered), bytes.NewReader(p.ahead.Bytes()), io.TeeReader(p.r, &p.ahead))
	scout := newDecoder(&limit.Reader{R: rest, Turn: turn})
	if _, err := scout.ReadToken(); err != nil {
		return
	}
	for scout.PeekKind() == '"' {
		token, err := scout.ReadToken()
		if err != nil {
			return
		}
		name := token.String()
		if !judge.Begin(name, byte(scout.PeekKind())) {
			return
		}
		value, err := scout.ReadValue()
		if err != nil || !judge.End(name, asText(value)) {
			return
		}
	}
}

func newDecoder(text io.Reader) *jsontext.Decoder {
	// The text is valid UTF-8 already; the option admits half a surrogate pair.
	return jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
