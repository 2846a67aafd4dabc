package format

import (
	"fmt"
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/schema"
)

// question asks a document for the first value at a path or, with a condition,
// for the first that satisfies it.
type question struct {
	*Path
	condition *Condition
}

func (q question) same(other question) bool {
	if q.condition == nil || other.condition == nil {
		return q.condition == other.condition && q.String() == other.String()
	}
	return q.String() == other.String() && slices.Equal(q.condition.Equals, other.condition.Equals)
}

// keeps returns value if it answers q, and otherwise a missing one.
func (q question) keeps(value schema.Raw) schema.Raw {
	if q.condition != nil && !q.condition.Holds(value) {
		return schema.Raw{}
	}
	return value
}

func (q question) inText(text string) schema.Raw {
	return q.keeps(schema.Raw{Kind: schema.Text, Text: text})
}

// inJSON answers q from the value at i, to which steps remain of its path.
func (q question) inJSON(t *jsonscan.Text, i int, steps []jsonpath.Step) schema.Raw {
	var accept func(string) bool
	if q.condition != nil {
		accept = func(token string) bool { return q.condition.Holds(jsonscan.Raw(token)) }
	}
	return jsonscan.Raw(jsonpath.Find(t, i, steps, accept))
}

// questions are those that a stream must answer as it passes.
func (o Options) questions() []question {
	return slices.DeleteFunc(o.allQuestions(), func(q question) bool { return q.foreign != "" })
}

func (o Options) allQuestions() (all []question) {
	for _, p := range o.Lookups {
		all = append(all, question{Path: p})
	}
	for _, c := range o.Conditions {
		if c.Path != nil {
			all = append(all, question{c.Path, &c})
		}
	}
	return all
}

// answers are the values that a stream kept.
type answers struct {
	questions []question
	values    []schema.Raw
}

func newAnswers(questions []question) answers {
	return answers{questions: questions, values: make([]schema.Raw, len(questions))}
}

func (a answers) lookup(q question) (schema.Raw, error) {
	if i := slices.IndexFunc(a.questions, q.same); i >= 0 {
		return a.values[i], nil
	}
	// A condition that is among the lookups only can be tested on its first match.
	if i := slices.IndexFunc(a.questions, question{Path: q.Path}.same); i >= 0 {
		return q.keeps(a.values[i]), nil
	}
	return schema.Raw{}, fmt.Errorf("%s was not named before the stream began", q)
}
