// Package spool keeps converted rows between the network and the database: in
// memory up to a budget, then in a temporary file. Spooled rows can be read
// again, so a commit can be retried, and can wait for its turn.
package spool

import (
	"fmt"
	"os"
	"sync"
)

// Store holds the chunks of a run. It is safe for concurrent use.
type Store struct {
	mu      sync.Mutex
	free    int // bytes of the memory budget
	file    *os.File
	end     int64
	spilled int // chunks alive in the file
}

// NewStore returns a Store that keeps at most budget bytes in memory.
func NewStore(budget int) *Store { return &Store{free: budget} }

// Chunk is some encoded rows.
type Chunk struct {
	Rows   int
	Size   int
	data   string // empty when the chunk is in the file
	offset int64
}

func (s *Store) put(data []byte, rows int) (Chunk, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	chunk := Chunk{Rows: rows, Size: len(data)}
	if len(data) <= s.free {
		s.free -= len(data)
		chunk.data = string(data)
		return chunk, nil
	}
	if err := s.spill(data); err != nil {
		return Chunk{}, fmt.Errorf("cannot keep rows in a temporary file (TMPDIR, or TMP on Windows, chooses its folder): %w", err)
	}
	chunk.offset = s.end
	s.end += int64(len(data))
	s.spilled++
	return chunk, nil
}

func (s *Store) spill(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = createSelfDeleting(); err != nil {
			return err
		}
	}
	_, err = s.file.WriteAt(data, s.end)
	return err
}

// Release gives back the space of chunks that will not be read again.
func (s *Store) Release(chunks []Chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, chunk := range chunks {
		if chunk.data != "" {
			s.free += chunk.Size
		} else if s.spilled--; s.spilled == 0 {
			s.end = 0
		}
	}
}

// Close removes the temporary file.
func (s *Store) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
