package config

import (
	"testing"
	"time"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
)

func TestAKindKeepsArgumentsOfItsOwn(t *testing.T) {
	offset := language.Find(paging.Kinds, "offset")
	before := *offset
	t.Cleanup(func() { *offset = before })
	offset.Arguments = []language.Argument{
		{Name: "unit", Default: "items"},
		{Name: "step", Type: language.Integer},
		{Name: "strict", Type: language.Flag},
		{Name: "pause", Type: language.Duration},
	}
	offset.Decode = func(d language.Decoder, p *providers.Pagination) { p.Own = d.Own(offset.ArgumentNames()...) }
	config := mustLoad(t, `
source "http" "s" {
  url    = "https://h"
  method = "post"
  pagination "offset" {
    step   = 5
    strict = true
    pause  = "2s"
  }
}`, Options{})
	wantEqual(t, "own", config.Sources[0].HTTP.Pagination.Own, &own.Arguments{
		Text:     map[string]string{"unit": "items"},
		Integer:  map[string]int{"step": 5},
		Flag:     map[string]bool{"strict": true},
		Duration: map[string]time.Duration{"pause": 2 * time.Second},
	})
}
