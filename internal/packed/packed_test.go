package packed

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLaterValuesLeaveEarlierOnesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var texts Texts
	var numbers Slices[int]
	var lengths []int
	var keptTexts []string
	var keptNumbers [][]int
	for i := range 2000 {
		length := random.IntN(100)
		if i%500 == 499 {
			length += largestBlock
		}
		made := numbers.Make(length)
		copy(made, slices.Repeat([]int{i}, length))
		lengths = append(lengths, length)
		keptNumbers = append(keptNumbers, made)
		keptTexts = append(keptTexts, texts.Copy(strings.Repeat(string(rune('a'+i%26)), length)))
	}
	for _, made := range keptNumbers {
		_ = append(made, -1)
	}
	for i, length := range lengths {
		if keptTexts[i] != strings.Repeat(string(rune('a'+i%26)), length) {
			t.Fatalf("text %d is %.20q", i, keptTexts[i])
		}
		if !slices.Equal(keptNumbers[i], slices.Repeat([]int{i}, length)) {
			t.Fatalf("slice %d was changed", i)
		}
	}
}
