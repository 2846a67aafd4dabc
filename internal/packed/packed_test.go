package packed

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLaterValuesLeaveEarlierOnesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var texts Texts
	var lengths []int
	var keptTexts []string
	for i := range 2000 {
		length := random.IntN(100)
		if i%500 == 499 {
			length += largestBlock
		}
		lengths = append(lengths, length)
		keptTexts = append(keptTexts, texts.Copy(strings.Repeat(string(rune('a'+i%26)), length)))
	}
	for i, length := range lengths {
		if keptTexts[i] != strings.Repeat(string(rune('a'+i%26)), length) {
			t.Fatalf("text %d is %.20q", i, keptTexts[i])
		}
	}
}
