// Package azureblob reads documents from a container in Azure Blob Storage.
package azureblob

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

type source struct {
	spec    *providers.Blobs
	format  format.Options
	secrets *secret.Set
	client  *container.Client
	address string // the container's URL without its SAS
}

// New returns a source that reads the blobs matching spec, in name order. It sends nothing.
func New(spec *providers.Blobs, o format.Options, secrets *secret.Set) (providers.Source, error) {
	client, err := connect(spec, secrets)
	if err != nil {
		return nil, err
	}
	address, _, _ := strings.Cut(client.URL(), "?")
	return source{spec, o, secrets, client, strings.TrimSuffix(address, "/")}, nil
}

func (s source) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	reading := stored.Reading{Format: s.format, Secrets: s.secrets, Deliver: deliver}
	return reading.Files(ctx, store{s, fetch}, s.spec.Pattern, fetch)
}

// store is the container, for one Read.
type store struct {
	source
	fetch providers.Fetch
}

func (s store) List(ctx context.Context, pattern string) ([]providers.File, error) {
	entries, err := s.list(ctx, pattern)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", s.address, explain(err))
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("no blob in %s matches %s. Names are case-sensitive, and only ** crosses a /", s.address, pattern)
	}
	return entries, nil
}

func (s store) list(ctx context.Context, pattern string) ([]providers.File, error) {
	prefix := glob.Prefix(pattern)
	pager := s.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Include: container.ListBlobsInclude{Metadata: true}})
	matches := stored.Matches{Pattern: pattern}
	for pager.More() {
		stored.Observe(s.fetch, providers.Activity{Requests: 1})
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, blob := range page.Segment.BlobItems {
			// Data Lake accounts list each folder as an empty blob, and some upload tools make one.
			isFolder := blob.Metadata["hdi_isfolder"] != nil || strings.HasSuffix(*blob.Name, "/") && *blob.Properties.ContentLength == 0
			if !isFolder {
				matches.Add(fileOf(blob))
			}
		}
	}
	entries := matches.Files()
	isName := len(entries) == 1 && entries[0].Name == pattern
	if !isName && !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%s is not a valid pattern", pattern)
	}
	return entries, nil
}

func fileOf(blob *container.BlobItem) providers.File {
	file := providers.File{Name: *blob.Name, Size: *blob.Properties.ContentLength}
	if blob.Properties.ETag != nil {
		file.Stamp = string(*blob.Properties.ETag)
	}
	// A blob that was uploaded in blocks has no MD5, so any write to it counts as a change.
	file.Digest = func() string { return cmp.Or(hex.EncodeToString(blob.Properties.ContentMD5), file.Stamp) }
	return file
}

func (s store) Fetch(ctx context.Context, file providers.File, read func(stored.Item) error) error {
	stored.Observe(s.fetch, providers.Activity{Requests: 1})
	name := file.Name
	item := stored.Item{Name: path.Base(name), URL: s.address + "/" + name, Origin: "blob " + name}
	download, err := s.client.NewBlobClient(name).DownloadStream(ctx, nil)
	if err != nil {
		return fmt.Errorf("%s: %w", item.Origin, explain(err))
	}
	body := download.NewRetryReader(ctx, nil)
	defer body.Close()
	item.Body = body
	if download.ContentType != nil {
		item.ContentType = *download.ContentType
	}
	if download.ContentEncoding != nil {
		item.ContentEncoding = *download.ContentEncoding
	}
	return read(item)
}
