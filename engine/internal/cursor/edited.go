package cursor

import (
	"fmt"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/web"
)

// This file has what becomes of a stored cursor when its block is edited.

// CheckStored says why a run cannot resume from stored, or returns nil.
func CheckStored(spec *config.Cursor, stored string) error {
	checkpoint, err := ParseCheckpoint(stored)
	if err != nil || checkpoint.Unmoved {
		return err
	}
	if _, err := (&Cursor{spec: spec}).restore(checkpoint); err != nil {
		return err
	}
	if spec.Type != Token || !IsLink(checkpoint.Value) {
		return nil
	}
	if _, err := web.ParseURL(checkpoint.Value, nil); err != nil {
		return fmt.Errorf("the cursor's URL %w", err)
	}
	return nil
}

// Restarted returns stored as a cursor that has yet to move.
func Restarted(spec *config.Cursor, stored string) string {
	old, _ := ParseCheckpoint(stored) // a damaged one loses only its label
	return Checkpoint{For: old.For, Type: spec.Type, Unmoved: true}.String()
}

// Retyped returns stored with its value read as spec's type.
func Retyped(spec *config.Cursor, stored string) (string, error) {
	old, err := ParseCheckpoint(stored)
	if err != nil || old.Unmoved || old.Type == spec.Type {
		return stored, err
	}
	c, err := New(spec)
	if err != nil {
		return "", err
	}
	position, err := c.read(old.raw())
	if err != nil {
		return "", fmt.Errorf("the stored cursor is a %s that cannot be read as a %s", old.Type, spec.Type)
	}
	position.ties = old.Ties
	checkpoint := c.checkpoint(position)
	checkpoint.For = old.For
	return checkpoint.String(), nil
}
