package conformance

import (
	"strconv"
	"testing"

	"github.com/decant/decant/providers"
)

func TestACommitNeedsTheCheckpointThatItStartedFrom(t *testing.T) {
	each(t, func(f *fixture) {
		f.db = f.open(providers.Connection{})
		f.Cleanup(func() { f.exec("DROP TABLE IF EXISTS _decant_checkpoints") })
		table := f.table("advanced", "id INT")
		type values = map[string]string
		advance := func(row string, from, to values, reset bool) error {
			load := f.loadOf(into(table, providers.Append), lines(row))
			load.Stream, load.Reset = providers.Stream{Source: "s", Tables: "t"}, reset
			network(load).startedFrom, network(load).checkpoints = from, to
			_, err := f.db.Load(f.Context(), load)
			return err
		}
		const changed = "has changed since this run read it"

		f.refuses(advance("0", values{"k": "gone"}, nil, false), changed) // there is no table yet
		f.refuses(advance("0", values{"k": "gone"}, values{"k": "a"}, false), changed)
		f.must(advance("1", values{"k": ""}, values{"k": "a", "\x00": `"`}, false))
		for _, from := range []string{"", "A", "a ", "b"} {
			f.refuses(advance("0", values{"k": from}, values{"k": "z"}, false), changed)
		}
		f.refuses(advance("0", values{"k": "b"}, nil, false), changed) // rows that do not move the cursor
		f.refuses(advance("0", values{"k": "b"}, nil, true), changed)
		f.refuses(advance("0", values{"k": "a", "deleted": "a"}, values{"k": "z", "deleted": "z"}, false), changed)
		f.must(advance("2", values{"k": "a", "\x00": `"`, "new": ""}, values{"k": "b", "\x00": `"x"`, "new": "c"}, false))
		f.must(advance("6", values{"\x00": `"x"`}, values{"\x00": ""}, false))
		f.must(advance("7", values{"\x00": ""}, values{"\x00": "y"}, false)) // a row that is there, and empty
		f.refuses(advance("0", values{"\x00": ""}, values{"\x00": "z"}, false), changed)
		f.must(advance("3", nil, values{"k": "d"}, false))

		many := values{}
		for i := range 450 {
			many[strconv.Itoa(i)] = ""
		}
		f.must(advance("4", many, nil, false))
		many["new"] = ""
		f.refuses(advance("0", many, nil, false), changed)

		f.must(advance("5", values{"k": "d"}, values{"k": "e"}, true))
		f.holds(table, "1", "2", "3", "4", "5", "6", "7")
		f.equal(f.checkpoints("s"), "map[{s t}:map[k:e]]")
	})
}

func TestAnUnconfirmedCommitCannotBeMadeTwice(t *testing.T) {
	eachServer(t, func(f *fixture) {
		f.Cleanup(func() { f.exec("DROP TABLE IF EXISTS _decant_checkpoints") })
		table := f.table("replayed", "id INT")
		load := f.loadOf(into(table, providers.Append), lines("1"))
		load.Stream = providers.Stream{Source: "s", Tables: "t"}
		network(load).startedFrom, network(load).checkpoints = map[string]string{"k": ""}, map[string]string{"k": "1"}
		db := f.open(providers.Connection{Trace: when("COMMIT", f.throughRelay().LoseNextReply)})
		_, err := db.Load(f.Context(), load)
		f.refuses(err, providers.ErrUnconfirmed.Error())
		_, err = db.Load(f.Context(), load)
		f.refuses(err, "has changed since this run read it")
		f.holds(table, "1")
	})
}
