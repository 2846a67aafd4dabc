package format

import (
	"slices"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/own"
)

// OwnArguments are those that the formats add to a source. It is for decant alone, and no promise to other programs.
func OwnArguments() (all []own.Declaration) {
	for _, f := range formats {
		for _, argument := range f.describe().arguments {
			if !slices.Contains(all, argument) { // formats may share one
				all = append(all, argument)
			}
		}
	}
	return all
}

// Arguments names the arguments and blocks of a source that this format takes, and some other does not.
func (n Name) Arguments() []string {
	about := n.format().describe()
	names := each.Map(about.arguments, func(a own.Declaration) string { return a.Name })
	if about.Argument != "" && !slices.Contains(names, about.Argument) {
		names = append(names, about.Argument)
	}
	return names
}

// WithOwn returns o with the values of OwnArguments, and is no promise either.
// Every format decodes them, because the steps of a job may be in any.
func (o Options) WithOwn(values *own.Arguments) Options {
	o.own = *values
	for _, f := range formats {
		if decode := f.describe().decode; decode != nil {
			decode(&o)
		}
	}
	return o
}
