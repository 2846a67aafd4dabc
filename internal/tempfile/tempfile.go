//go:build !windows

package tempfile

import "os"

// Create returns a file that is gone once it is closed.
func Create(prefix string) (*os.File, error) {
	file, err := os.CreateTemp("", prefix)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
