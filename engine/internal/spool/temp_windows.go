package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createSelfDeleting returns a file that not even a killed process leaves behind.
func createSelfDeleting() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "decant-rows-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
