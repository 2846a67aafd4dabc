package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
)

var (
	errReplaced = errors.New("the object was replaced after it was listed; run again")
	// keyEscapes turns a query's escapes into a path's.
	keyEscapes = strings.NewReplacer("+", "%20", "%2F", "/")
)

func (b *bucket) Fetch(ctx context.Context, file providers.File, read func(stored.Item) error) error {
	ctx, cancel := context.WithCancel(ctx)
	body, into := io.Pipe()
	started := make(chan http.Header, 1)
	go func() {
		defer close(started)
		into.CloseWithError(b.explain(b.download(ctx, file, started, into), "s3:GetObject"))
	}()
	defer func() {
		cancel()
		body.Close()
		<-started // until the download has ended
	}()

	origin := "s3://" + b.name + "/" + file.Name
	header, ok := <-started
	if !ok {
		_, err := body.Read(nil)
		return fmt.Errorf("%s: %w", origin, err)
	}
	return read(stored.Item{
		Body: body, Name: path.Base(file.Name), URL: b.secrets.ScrubKnown(origin), Origin: origin,
		ContentType: header.Get("Content-Type"), ContentEncoding: header.Get("Content-Encoding"),
	})
}

// download copies exactly the object that was listed. It sends started the first response's header.
func (b *bucket) download(ctx context.Context, file providers.File, started chan<- http.Header, into io.Writer) error {
	// The bytes must arrive as they are stored, or a broken download could not resume at an offset.
	header := http.Header{"Accept-Encoding": {"identity"}}
	if file.Stamp != "" {
		header.Set("If-Match", `"`+file.Stamp+`"`)
	}
	var copied int64
	return b.get(ctx, b.url+"/"+keyEscapes.Replace(url.QueryEscape(file.Name)), header, func(response *http.Response) error {
		tag := strings.Trim(strings.TrimPrefix(response.Header.Get("ETag"), "W/"), `"`)
		switch {
		case tag != "" && file.Stamp != "" && tag != file.Stamp: // not every server obeys If-Match
			return errReplaced
		case copied > 0 && (file.Stamp == "" || !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", copied))):
			return errors.New("the download broke off, and the server cannot resume it; run again")
		case started != nil:
			started <- response.Header
			started = nil
		}
		n, err := io.Copy(into, response.Body)
		copied += n
		if copied > 0 {
			header.Set("Range", fmt.Sprintf("bytes=%d-", copied))
		}
		switch {
		case copied > file.Size:
			return fmt.Errorf("the server sent more than the %d bytes that it listed", file.Size)
		case copied == file.Size:
			return nil
		case err == nil:
			return fmt.Errorf("only %d of its %d bytes came: %w", copied, file.Size, io.ErrUnexpectedEOF)
		}
		return err
	})
}
