package shard

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"0/4": "0/4", " 3 / 4 ": "3/4", "01/10": "1/10", "0/1": "0/1",
	} {
		if s, err := Parse(text); err != nil || s.String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, s, err, want)
		}
	}
	for text, want := range map[string]string{
		"4/4": "from 0/4 to 3/4", "-1/4": "count from 0", "0/0": "from 1 to", "0/10001": "from 1 to",
		"1": "I/N", "/4": "I/N", "1/": "I/N", "1/2/3": "I/N", "1 of 4": "I/N", "$(INDEX)/4": "I/N", "0/99999999999999999999": "I/N",
	} {
		if s, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || s.IsSet() {
			t.Errorf("%q gives %v, %v; want %s", text, s, err, want)
		}
	}
}

// The SHA-256 of "abc" begins with ba7816bf8f01cfea (FIPS 180-2).
func TestTheHashStaysAsItIs(t *testing.T) {
	for _, count := range []int{1, 4, 7, Most} {
		if s := (Shard{int(0xba7816bf8f01cfea % uint64(count)), count}); !s.Owns("abc") {
			t.Errorf("%s has lost its name", s)
		}
	}
}

func TestEveryNameHasOneShard(t *testing.T) {
	const names, count = 7000, 7
	var owned [count]int
	for name := range names {
		owners := 0
		for index := range count {
			if (Shard{index, count}).Owns(fmt.Sprint(name)) {
				owners++
				owned[index]++
			}
		}
		if owners != 1 {
			t.Fatalf("%d has %d owners", name, owners)
		}
	}
	for index, share := range owned {
		if share < names/count*9/10 {
			t.Errorf("shard %d has only %d names", index, share)
		}
	}
}
