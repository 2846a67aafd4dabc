package view

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/providers/secret"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const planted = `s3"cr\et+/`

type screen struct {
	*Console
	out, err strings.Builder
}

func newScreen(mode Mode) *screen {
	s := &screen{}
	secrets := &secret.Set{}
	secrets.Add(planted)
	s.Console = &Console{Out: Output{Writer: &s.out}, Err: Output{Writer: &s.err}, Secrets: secrets, Mode: mode}
	return s
}

var streamTime = regexp.MustCompile(`"time":"[^"]+"`)

func (s *screen) golden(t *testing.T, name string) {
	t.Helper()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	got := streamTime.ReplaceAllString(s.out.String(), `"time":"NOW"`)
	if s.err.Len() > 0 {
		got += "-- stderr --\n" + s.err.String()
	}
	got = strings.ReplaceAll(got, "\x1b", "␛")
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s (-want +got; -update rewrites it):\n%s", path, diff)
	}
}
