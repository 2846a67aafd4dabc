package extract

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

// placeholder matches what exports write in place of a null: a word, a spreadsheet's error value, a few marks, or a date of zeros.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(\\N|#?n/?a|#[a-z/0]+[!?]|n\.a\.|nan|nat|[(<]?null[)>]?|nil|none|false|undefined|unknown|[+-]?inf(inity)?|[-–—.?]{1,3}|\[\]|\{\}|0000[-0/.: TZ+]*|00[-/.]00[-0/.: ]*)\s*$`)
})

// suggestNullIf adds to reason the null_if that would take raw, if that looks like a placeholder.
func (c *column) suggestNullIf(raw schema.Raw, reason error) error {
	takesNull := c.Nullable && !c.inKey || c.fallback != nil
	if !takesNull || c.field < 0 || !placeholder().MatchString(raw.Text) {
		return reason
	}
	var listed []string
	if c.NullIf != nil {
		listed = c.NullIf.Texts // a column's list replaces the source's
	}
	list := each.Map(append(slices.Clip(listed), raw.Text), strconv.Quote)
	return fmt.Errorf("%w. If it stands for no value, set null_if = [%s] on the column or the source", reason, strings.Join(list, ", "))
}
