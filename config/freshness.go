package config

import "github.com/decant/decant/internal/runs"

// readFreshness follows readCursor.
func (s *sourceBlock) readFreshness() {
	b := s.nested("freshness")
	if b == nil {
		return
	}
	s.Freshness = runs.Freshness{LoadedWithin: b.Duration("loaded_within"), NewestWithin: b.Duration("newest_within")}
	if b.attribute("loaded_within") == nil && b.attribute("newest_within") == nil {
		b.fail(b.syntax.DefRange(), "Freshness without a limit", `Give loaded_within, newest_within or both, as in loaded_within = "2h".`)
	}
	if b.Has("newest_within") && (s.Cursor == nil || s.Cursor.Type != timestampCursor) && len(s.lacksIn("cursor")) == 0 {
		b.Invalid("newest_within", "This is the age of a timestamp cursor, and the source has none. Use loaded_within.")
	}
}
