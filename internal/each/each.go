// Package each has what the slices package lacks.
package each

import "slices"

// Map converts every item of a list.
func Map[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
