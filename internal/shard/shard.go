// Package shard divides a load among processes that know nothing of each other.
package shard

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Most is far more shards than a database has connections for.
const Most = 10_000

// Shard is one of Count parts. The zero Shard is a run without shards, which owns everything.
type Shard struct{ Index, Count int }

// Parse reads I/N. The empty text is the zero Shard.
func Parse(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(before))
	count, countErr := strconv.Atoi(strings.TrimSpace(after))
	switch {
	case indexErr != nil || countErr != nil:
		return Shard{}, fmt.Errorf("-shard=%.60q is not of the form I/N. Give two whole numbers, such as -shard=0/4 for the first of four shards", text)
	case count < 1 || count > Most:
		return Shard{}, fmt.Errorf("-shard=%d/%d is out of range: the number of shards must be from 1 to %d", index, count, Most)
	case index < 0 || index >= count:
		return Shard{}, fmt.Errorf("-shard=%d/%d is out of range: shards count from 0, so give one from 0/%[2]d to %d/%[2]d", index, count, count-1)
	}
	return Shard{index, count}, nil
}

// StateFiles matches the StateFile of every shard.
var StateFiles = stateFile("*-of-*")

// StateFile is where s keeps its state, unless -state names a file.
func (s Shard) StateFile() string { return stateFile(fmt.Sprintf("%d-of-%d", s.Index, s.Count)) }

func stateFile(name string) string { return filepath.Join(".decant", "shards", name+".state.json") }

// IsSet is false for a run without shards.
func (s Shard) IsSet() bool { return s.Count > 0 }

// String undoes Parse.
func (s Shard) String() string {
	if !s.IsSet() {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Owns reports whether name falls to s. The hash must never change: shards
// of two releases can run side by side.
func (s Shard) Owns(name string) bool {
	sum := sha256.Sum256([]byte(name))
	return !s.IsSet() || binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index)
}

type contextKey struct{}

// With tells the sources that are read under the returned context which shard they serve.
func With(ctx context.Context, s Shard) context.Context {
	return context.WithValue(ctx, contextKey{}, s)
}

// Of undoes With.
func Of(ctx context.Context) Shard {
	s, _ := ctx.Value(contextKey{}).(Shard)
	return s
}
