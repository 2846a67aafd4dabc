package web

import (
	"slices"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// Lookups lists the paths that are read from a source's own responses, beside
// its records. A streamed document has to keep their values.
func Lookups(h *providers.HTTP) []*format.Path {
	var paths []*format.Path
	for _, condition := range slices.Concat(h.FailWhen, h.RetryWhen) {
		paths = append(paths, condition.Path)
	}
	if p := h.Pagination; p != nil {
		paths = append(paths, p.Path)
		if p.StopWhen != nil {
			paths = append(paths, p.StopWhen.Path)
		}
	}
	if h.Poll != nil && h.Poll.Request == nil {
		paths = append(paths, h.Poll.Until.Path)
	}
	return slices.DeleteFunc(paths, func(p *format.Path) bool { return p == nil })
}
