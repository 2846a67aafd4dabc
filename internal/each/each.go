// Package each has what the slices package lacks.
package each

// Map converts every item of a list.
func Map[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
