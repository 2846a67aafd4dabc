// Package handover is the note that a source's checkpoints advance in one state
// file, and not in the database.
package handover

import (
	"encoding/json"
	"maps"
)

// Key is where a Note is stored among a source's checkpoints, in the state and in
// the database. Earlier releases pass over it there, and would refuse a field of its own.
const Key = "kept-in-state"

// Note names the state file. The zero Note says that there was no handover.
type Note struct {
	ID      string `json:"value"`
	Applies int64  `json:"applies"` // since the file took them over
	// Passed is a digest of the database's checkpoints, if the Note could not be stored there.
	Passed string `json:"passed,omitempty"`
}

// Beside returns a copy of checkpoints, with the Note unless it is zero.
func (n Note) Beside(checkpoints map[string]string) map[string]string {
	stored := make(map[string]string, len(checkpoints))
	maps.Copy(stored, checkpoints)
	if n != (Note{}) {
		text, _ := json.Marshal(n) // strings and a number always marshal
		stored[Key] = string(text)
	}
	return stored
}

// Split undoes Beside. checkpoints may be stored itself.
func Split(stored map[string]string) (checkpoints map[string]string, n Note) {
	text, found := stored[Key]
	if !found {
		return stored, n
	}
	if json.Unmarshal([]byte(text), &n) != nil {
		n = Note{ID: text} // it matches no other
	}
	checkpoints = maps.Clone(stored)
	delete(checkpoints, Key)
	return checkpoints, n
}
