// Package spool keeps converted rows between the network and the database: in
// memory up to a budget, then in a temporary file. Spooled rows can be read
// again, so a commit can be retried, and can wait for its turn.
package spool

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/decant/decant/internal/tempfile"
)

// Store holds the chunks of a run. It is safe for concurrent use.
type Store struct {
	mu    sync.Mutex
	free  int // bytes of the memory budget
	file  *os.File
	space space
}

// NewStore returns a Store that keeps at most budget bytes in memory.
func NewStore(budget int) *Store { return &Store{free: budget} }

// Chunk is some encoded rows.
type Chunk struct {
	Rows    int
	Size    int
	data    string   // in memory
	extents []extent // or in the file
}

// put copies a chunk, which is pieces one after another.
func (s *Store) put(pieces []string, size, rows int) (Chunk, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	chunk := Chunk{Rows: rows, Size: size}
	if size <= s.free {
		s.free -= size
		chunk.data = strings.Join(append(pieces, ""), "") // Join would not copy a single piece
		return chunk, nil
	}
	for _, piece := range pieces {
		extents := s.space.take(int64(len(piece)))
		chunk.extents = append(chunk.extents, extents...)
		if err := s.spill(piece, extents); err != nil {
			s.space.giveBack(chunk.extents)
			return Chunk{}, fmt.Errorf("cannot keep rows in a temporary file (TMPDIR, or TMP on Windows, chooses its folder): %w", err)
		}
	}
	return chunk, nil
}

func (s *Store) spill(piece string, to []extent) (err error) {
	if s.file == nil {
		s.file, err = tempfile.Create("decant-rows-")
		if err != nil {
			return err
		}
	}
	data := unsafe.Slice(unsafe.StringData(piece), len(piece))
	for _, e := range to {
		if _, err := s.file.WriteAt(data[:e.size], e.offset); err != nil {
			return err
		}
		data = data[e.size:]
	}
	return nil
}

// get returns a chunk's bytes, which stay as they are for good.
func (s *Store) get(chunk Chunk) (string, error) {
	if chunk.extents == nil {
		return chunk.data, nil
	}
	data := make([]byte, chunk.Size)
	rest := data
	for _, e := range chunk.extents {
		if _, err := s.file.ReadAt(rest[:e.size], e.offset); err != nil {
			return "", fmt.Errorf("cannot read rows back from their temporary file: %w", err)
		}
		rest = rest[e.size:]
	}
	return asText(data), nil
}

// asText shares data's memory, which must not change while the text is in use.
func asText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Release gives back the space of chunks that will not be read again.
func (s *Store) Release(chunks []Chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var freed []extent
	for _, chunk := range chunks {
		s.free += len(chunk.data)
		freed = append(freed, chunk.extents...)
	}
	if len(freed) > 0 {
		s.space.giveBack(freed)
	}
}

// Close removes the temporary file.
func (s *Store) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
