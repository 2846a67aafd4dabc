package sftp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/pkg/sftp"

	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
)

const (
	// restingTime is how long a file must have been left alone to count as written. SFTP's times are whole seconds.
	restingTime = 3 * time.Second
	// A chunk is asked for as many packets at once, which hides the server's distance.
	chunkSize, packetSize = 2 << 20, 32 << 10
)

var errChanged = errors.New("the file changed after it was listed, so it may still be being written. Run again when its upload has ended")

func (s *store) Fetch(ctx context.Context, file providers.File, read func(stored.Item) error) error {
	stored.Observe(s.fetch, providers.Activity{Requests: 1})
	d := &download{store: s, name: s.absolute(file.Name), size: file.Size}
	origin := s.server + d.name
	if err := d.open(ctx); err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	defer func() { _ = s.await(d.file.Close) }() // nothing was written
	return read(stored.Item{Body: d, Name: path.Base(file.Name), URL: origin, Origin: origin})
}

// download reads a file as it was listed, or fails.
type download struct {
	*store
	name     string
	size     int64
	modified time.Time
	file     *sftp.File

	buffer, unread []byte
	offset         int64
	err            error // that follows unread
}

func (d *download) open(ctx context.Context) error {
	var info fs.FileInfo
	err := d.await(func() (err error) {
		info, err = d.client.Stat(d.name)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the file was deleted or renamed after it was listed; run again")
	case err != nil:
		return err
	case info.Size() != d.size:
		return errChanged
	}
	d.modified = info.ModTime()
	// An upload gets time to show itself. The listing's time bounds the wait, whatever the server's clock says.
	if wait := restingTime - max(time.Since(d.modified), time.Since(d.listedAt)); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	d.buffer = make([]byte, min(d.size+1, chunkSize))
	return d.await(func() (err error) {
		d.file, err = d.client.Open(d.name)
		return err
	})
}

func (d *download) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		if d.err = d.await(d.fill); d.err != nil && d.err != io.EOF { //nolint:errorlint // only fill's own EOF is the end
			d.unread = nil // so a changed file never looks whole
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

// fill reads the next chunk. The last is asked for with a byte to spare, which a file that has grown will have.
func (d *download) fill() error {
	n, err := d.file.ReadAt(d.buffer[:min(int64(len(d.buffer)), d.size-d.offset+1)], d.offset)
	d.unread, d.offset = d.buffer[:n], d.offset+int64(n)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case d.offset > d.size, n == 0 && d.offset < d.size:
		return errChanged
	case d.offset == d.size:
		return d.finish()
	case err != nil: // the library takes a server's smaller packets for the end, unless it asks for one at a time
		d.buffer = d.buffer[:min(len(d.buffer), packetSize)]
	}
	return nil
}

// finish returns io.EOF if the file is still as it was.
func (d *download) finish() error {
	info, err := d.client.Stat(d.name)
	switch {
	case errors.Is(err, fs.ErrNotExist): // some servers remove a file once it has been fetched
		return io.EOF
	case err != nil:
		return fmt.Errorf("checking that the file is unchanged: %w", err)
	case info.Size() != d.size || !info.ModTime().Equal(d.modified):
		return errChanged
	}
	return io.EOF
}
