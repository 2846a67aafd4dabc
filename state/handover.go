package state

import (
	"encoding/json"

	"github.com/decant/decant/providers"
)

// HandoverKey is the key under which a Handover is stored among a source's
// cursors, here and in the database. Earlier releases pass over it there, and
// would refuse a field of its own.
const HandoverKey = "kept-in-state"

// Handover says that a source's cursors advance in one state file, and not in
// the database. The zero Handover says that they do not.
type Handover struct {
	ID      string `json:"value"`
	Applies int64  `json:"applies"` // since the file took them over
	// Passed is a digest of the database's cursors, if it could not be told of the handover.
	Passed string `json:"passed,omitempty"`
}

// String is the stored form.
func (h Handover) String() string {
	text, _ := json.Marshal(h) // strings and a number always marshal
	return string(text)
}

// TakeHandover removes the Handover from stored cursors, and returns it.
func TakeHandover(cursors map[string]string) Handover {
	stored, found := cursors[HandoverKey]
	if !found {
		return Handover{}
	}
	delete(cursors, HandoverKey)
	var h Handover
	if err := json.Unmarshal([]byte(stored), &h); err != nil {
		return Handover{ID: stored} // it matches no other
	}
	return h
}

// SetHandover notes a Handover, or with the zero one removes it.
func (db *Database) SetHandover(stream providers.Stream, h Handover) {
	if h == (Handover{}) {
		delete(db.Handovers, stream)
		return
	}
	if db.Handovers == nil {
		db.Handovers = map[providers.Stream]Handover{}
	}
	db.Handovers[stream] = h
}
