//go:build !linux

package sqlite

import "os"

// lockInode locks nothing on this system, which leaves the file beside the database.
func lockInode(string, bool) (file *os.File, locked bool, err error) { return nil, true, nil }

func unlockInode(*os.File) error { return nil }
