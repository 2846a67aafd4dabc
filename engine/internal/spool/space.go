package spool

import (
	"cmp"
	"slices"
)

// extent is a stretch of the temporary file.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

// space hands out the file's bytes. It fills every gap before it goes past the
// end, so the file is never larger than what was once alive together.
type space struct {
	gaps []extent // by offset; none touches another, or the end
	end  int64
}

func (s *space) take(size int64) (taken []extent) {
	for size > 0 && len(s.gaps) > 0 {
		gap := &s.gaps[0]
		part := extent{gap.offset, min(size, gap.size)}
		taken, size = append(taken, part), size-part.size
		*gap = extent{part.end(), gap.size - part.size}
		if gap.size == 0 {
			s.gaps = s.gaps[1:]
		}
	}
	if size > 0 {
		taken = append(taken, extent{s.end, size})
		s.end += size
	}
	return taken
}

func (s *space) giveBack(freed []extent) {
	all := slices.Concat(s.gaps, freed)
	slices.SortFunc(all, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	s.gaps = all[:0]
	for _, gap := range all {
		if last := len(s.gaps) - 1; last >= 0 && s.gaps[last].end() == gap.offset {
			s.gaps[last].size += gap.size
		} else {
			s.gaps = append(s.gaps, gap)
		}
	}
	if last := len(s.gaps) - 1; last >= 0 && s.gaps[last].end() == s.end {
		s.end, s.gaps = s.gaps[last].offset, s.gaps[:last]
	}
}
