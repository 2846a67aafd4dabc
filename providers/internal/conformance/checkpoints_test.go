package conformance

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
)

func (f *fixture) checkpoints(source string) string {
	f.Helper()
	streams, err := f.db.Checkpoints(f.Context(), source)
	f.must(err)
	return fmt.Sprint(streams)
}

func (f *fixture) save(db providers.Database, stream providers.Stream, reset bool, values map[string]string) error {
	f.Cleanup(func() { f.exec("DROP TABLE IF EXISTS _decant_checkpoints") })
	_, err := db.Load(f.Context(), providers.Load{Stream: stream, Reset: reset, Rows: &memoryRows{checkpoints: values}})
	return err
}

func TestCheckpointsAreKeptByStream(t *testing.T) {
	each(t, func(f *fixture) {
		f.db = f.open(providers.Connection{})
		first, second := providers.Stream{Source: "s", Tables: "a"}, providers.Stream{Source: "s", Tables: "A"}
		f.must(f.save(f.db, first, true, nil))
		if _, err := f.DB.Exec("SELECT 1 FROM _decant_checkpoints"); err == nil {
			f.Fatal("a reset created the table")
		}
		f.must(f.save(f.db, first, false, map[string]string{"k": "1", "K": "2"}))
		f.must(f.save(f.db, second, false, map[string]string{"k": "3"}))
		f.must(f.save(f.db, providers.Stream{Source: "S", Tables: "a"}, false, map[string]string{"k": "4"}))
		f.must(f.save(f.db, first, false, map[string]string{"k": "5"}))
		f.equal(f.checkpoints("s"), "map[{s A}:map[k:3] {s a}:map[K:2 k:5]]")
		f.must(f.save(f.db, first, true, map[string]string{"": "6"}))
		f.must(f.save(f.db, second, true, nil))
		f.equal(f.checkpoints("s")+f.checkpoints("S"), "map[{s a}:map[:6]]map[{S a}:map[k:4]]")
	})
}

func TestCheckpointsHoldAnyText(t *testing.T) {
	each(t, func(f *fixture) {
		f.db = f.open(providers.Connection{})
		long := strings.Repeat("서울😀", 5000)
		values := map[string]string{long + "a": long, long + "b": "", "a\x00b": "\xff", `"quoted"`: "'c'", "k": "`raw`", "k ": "x "}
		for i := range 450 {
			values[strconv.Itoa(i)] = "v"
		}
		stream := providers.Stream{Source: "s", Tables: long + "\x00"}
		f.must(f.save(f.db, stream, false, values))
		got, err := f.db.Checkpoints(f.Context(), "s")
		f.must(err)
		if !maps.Equal(got[stream], values) {
			f.Fatalf("%d checkpoints came back changed, as %.200q", len(values), got)
		}
	})
}

func TestCheckpointsOfANewerFormatAreRefused(t *testing.T) {
	each(t, func(f *fixture) {
		f.db = f.open(providers.Connection{})
		stream := providers.Stream{Source: "s", Tables: "t"}
		f.must(f.save(f.db, stream, false, map[string]string{"k": "kept"}))
		f.exec("UPDATE _decant_checkpoints SET format_version = 2")
		later := f.open(providers.Connection{})
		_, err := later.Checkpoints(f.Context(), "s")
		f.refuses(err, "upgrade decant")
		f.refuses(f.save(later, stream, true, map[string]string{"k": "lost"}), "upgrade decant")
		f.equal(fmt.Sprint(f.read("SELECT cursor_value FROM _decant_checkpoints")), "[kept]")
	})
}
