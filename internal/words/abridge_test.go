package words

import (
	"strings"
	"testing"
)

func TestAbridgeCountsOnlySeveral(t *testing.T) {
	for items, want := range map[string]string{"a": "a", "a b c": "a b c", "a b c d": "a b +2"} {
		if got := strings.Join(Abridge(strings.Fields(items), 2, "+%d"), " "); got != want {
			t.Errorf("%s gives %s, want %s", items, got, want)
		}
	}
}
