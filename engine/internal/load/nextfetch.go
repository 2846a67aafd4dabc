package load

import "github.com/decant/decant/providers"

// NextFetch is the first control row's request on a run that resumes at checkpoints.
// It is nil while there are no control rows.
func (l *Layout) NextFetch(checkpoints map[string]string, run providers.Run) (*providers.Fetch, error) {
	if len(l.units) == 0 {
		return nil, nil
	}
	key := l.units[0].key
	fetch, err := fetchFrom(checkpoints[key], l.source.Cursor, l.rowOf(l.units[0]).Fields(), run)
	if l.source.OnlyNew {
		fetch.Skip = func(name string, _ int64) bool { return checkpoints[key+fileKeySeparator+name] != "" }
	}
	return &fetch, err
}
