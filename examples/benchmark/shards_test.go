package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/decant/decant/providers/databasetest"
)

func TestShardsAtATinySize(t *testing.T) {
	for _, provider := range databasetest.Providers {
		t.Run(provider, func(t *testing.T) {
			var out strings.Builder
			err := run(t.Context(), &out, options{orders: 1, repeats: 1, shards: 4, accounts: 20, databases: []string{provider}})
			if errors.Is(err, databasetest.ErrNoServer) {
				t.Skipf("NOT TESTED: %v", err)
			}
			if err != nil || !strings.Contains(out.String(), "identical") {
				t.Fatalf("%v\n%s", err, &out)
			}
		})
	}
}
