package glob

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestALiteralMatchesItsFileAndNoOther(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("NOT TESTED: Windows forbids most of these names")
	}
	t.Chdir(t.TempDir())
	names := []string{"b{1}", "b1", "{a,b}", "a", "[a]", "*", "?", "a}"}
	for _, name := range names {
		if err := os.Mkdir(name, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(name, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range names {
		path := filepath.Join(name, name)
		found, err := doublestar.FilepathGlob(Literal(path))
		if err != nil || !slices.Equal(found, []string{path}) {
			t.Errorf("%s matches %q: %v", Literal(path), found, err)
		}
	}
}
