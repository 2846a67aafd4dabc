package load

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/providers"
)

// A file's checkpoint key is its control row's, this, and its name.
const fileKeySeparator = "/"

// alreadyLoaded is only_new. A file that it lets through gets a checkpoint.
func (f *fetcher) alreadyLoaded(file providers.File) bool {
	key := f.fileKey(f.part.unit.key, file.Name)
	stored, loaded := f.Checkpoints[key]
	if !loaded || f.Sweep || f.Backfill != nil {
		f.checkpoints[key] = f.fileCheckpoint(file).String()
		return false
	}
	earlier, err := cursor.ParseCheckpoint(stored)
	if err != nil {
		return true
	}
	wayOut := "only_new skips it. Give new data a new file name, or load everything again with " + advice.Reread(f.Source, advice.Fill)
	if earlier.Value != strconv.FormatInt(file.Size, 10) {
		f.Warn(fmt.Sprintf("%s had %s bytes when it was loaded and has %d now; %s", file.Name, earlier.Value, file.Size, wayOut))
		return true
	}
	if earlier.Stamp == file.Stamp {
		return true
	}
	// A checkout or a copy gives a file a new stamp, but the same content.
	current := f.fileCheckpoint(file)
	switch {
	case current.Digest == "":
	case earlier.Digest == "" || earlier.Digest == current.Digest:
		f.checkpoints[key] = current.String()
	default:
		f.Warn(fmt.Sprintf("%s was rewritten at the same size after it was loaded; %s", file.Name, wayOut))
	}
	return true
}

func (f *fetcher) fileCheckpoint(file providers.File) cursor.Checkpoint {
	checkpoint := cursor.Checkpoint{For: f.Layout.describe(f.part.unit), Type: cursor.File, Value: strconv.FormatInt(file.Size, 10), Stamp: file.Stamp}
	if file.Digest != nil {
		checkpoint.Digest = file.Digest()
	}
	return checkpoint
}

// fileKey is the key of a file's checkpoint, by the name that it was loaded under.
func (r *run) fileKey(rowKey, name string) string {
	key := rowKey + fileKeySeparator + name
	// Where files can be named in several ways, Resolve gives the same text for all of them.
	names, canResolve := r.Reader.(interface{ Resolve(name string) string })
	if _, known := r.Checkpoints[key]; known || !canResolve {
		return key
	}
	r.resolveOnce.Do(func() {
		r.resolvedKeys = map[string]string{}
		for stored := range r.Checkpoints {
			if storedRow, storedName, isFile := strings.Cut(stored, fileKeySeparator); isFile {
				r.resolvedKeys[storedRow+fileKeySeparator+names.Resolve(storedName)] = stored
			}
		}
	})
	if stored, known := r.resolvedKeys[rowKey+fileKeySeparator+names.Resolve(name)]; known {
		return stored
	}
	return key
}
