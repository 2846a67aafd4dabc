package checkpoint

import (
	"context"
	"errors"
	"maps"
)

// Share readies s for a shard. Others are writing the checkpoints of their control rows
// meanwhile, so it may write only those of its own, and never the set as a whole.
func (s *Set) Share() error {
	s.isShared = true
	stored := s.homes[s.ID].database
	s.noteRecord()
	// A record that is out of date is stored by the first commit instead.
	delete(s.Values, recordKey)
	if text, found := stored[recordKey]; found {
		s.Values[recordKey] = text
	}
	if s.OwesRefresh() || len(s.stale) > 0 || s.homes[s.ID].handedOver() || !maps.Equal(s.Values, stored) {
		return errors.New("its cursors have yet to follow a change of the configuration, which a shard cannot do for the others. First run decant apply -schema-only")
	}
	return nil
}

// HasAdvancedSince reports whether the database has cursors for s by now.
func (s *Set) HasAdvancedSince(ctx context.Context) bool {
	stored, _ := s.db.Checkpoints(ctx, s.ID.Source) // without an answer, what was read still holds
	return hasCursors(stored[s.ID])
}
