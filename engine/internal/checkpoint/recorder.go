package checkpoint

import (
	"time"

	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/packed"
)

// recorder copies each commit's checkpoints to the state. It saves the file
// along the way when the database does not keep them.
type recorder struct {
	*Set
	nextSave time.Time
	// A full refresh moves the cursors back. If it were killed, the file's must not seem the newer.
	movesBack bool
}

// Recorder returns the book of a load that starts from some checkpoints.
// From here on s holds no others, and only Finish may follow.
func (s *Set) Recorder(from map[string]string) load.Book {
	r := &recorder{Set: s, movesBack: len(from) == 0 && len(s.Values) > 0}
	s.committed = s.homes[s.ID].stateHandover.Beside(from)
	s.Values, s.homes = nil, nil
	return r
}

// Checkpoint needs no lock, as its caller is the only one who commits.
func (r *recorder) Checkpoint(key string) string { return r.committed[key] }

func (r *recorder) Commit(checkpoints map[string]string) error {
	r.project.Lock()
	defer r.project.Unlock()
	// Blocks that commits shared would keep the values of all earlier windows alive beside each last one.
	var texts packed.Texts
	for key, value := range checkpoints {
		r.committed[key] = texts.Copy(value)
	}
	r.project.State.Database(r.db.Identity()).Cursors[r.ID] = r.committed
	if r.source.Database.Checkpoints && !r.movesBack || time.Now().Before(r.nextSave) {
		return nil
	}
	r.movesBack = false
	// Pausing nine times as long as a save took keeps saving to a tenth of the load's time.
	began := time.Now()
	err := r.project.State.Save()
	r.nextSave = time.Now().Add(9 * time.Since(began))
	return err
}
