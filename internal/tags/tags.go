// Package tags finds the sources that -tag names.
package tags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/suggest"
)

// Sources returns those that have one of the typed tags. A tag that no source has is an error.
func Sources(cfg *config.Config, typed []string) (tagged []*config.Source, err error) {
	if err := cfg.Demand(config.Use{Tags: true}); err != nil {
		return nil, err
	}
	var known []string
	for _, source := range cfg.Sources {
		known = append(known, source.Tags...)
		if slices.ContainsFunc(source.Tags, func(tag string) bool { return slices.Contains(typed, tag) }) {
			tagged = append(tagged, source)
		}
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, tag := range typed {
		if !slices.Contains(known, tag) {
			return nil, fmt.Errorf("-tag: no source has the tag %q.%s", tag, hint(tag, known))
		}
	}
	return tagged, nil
}

func hint(typed string, known []string) string {
	several := strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || r == ' ' })
	switch {
	case len(known) == 0:
		return ` None has any: give a source or module tags = ["NAME"].`
	case len(several) > 1:
		return " For several, repeat the flag: -tag=" + strings.Join(several, " -tag=")
	}
	return suggest.Hint(typed, known)
}
