//go:build !windows

package spool

import "os"

// createSelfDeleting returns a file that not even a killed process leaves behind.
func createSelfDeleting() (*os.File, error) {
	file, err := os.CreateTemp("", "decant-rows-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
