package s3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// A page has up to 1,000 keys of 1,024 bytes, which escaping can triple.
const largestPage = 16 << 20

// bucket is a stored.Store.
type bucket struct {
	name, url string
	get       web.Getter
	auth      *providers.Auth // nil for a public bucket
	secrets   *secret.Set
}

// page is an answer to ListObjectsV2.
type page struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	EncodingType          string
	IsTruncated           bool
	NextContinuationToken string // never escaped, whatever the EncodingType
	Contents              []struct {
		Key, ETag string
		Size      int64
	}
}

func (b *bucket) List(ctx context.Context, pattern string) ([]providers.File, error) {
	matches := stored.Matches{Pattern: pattern}
	err := b.walk(ctx, pattern, func(file providers.File) {
		if isFolder := strings.HasSuffix(file.Name, "/") && file.Size == 0; !isFolder {
			matches.Add(file)
		}
	})
	switch files := matches.Files(); {
	case err != nil:
		return nil, fmt.Errorf("cannot list s3://%s: %w", b.name, b.explain(err, "s3:ListBucket"))
	case len(files) > 0:
		return files, nil
	case strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "s3://") || strings.HasPrefix(pattern, b.name+"/"):
		return nil, fmt.Errorf("no object in s3://%s matches %s. A key begins after the bucket's name and its /", b.name, pattern)
	}
	return nil, fmt.Errorf("no object in s3://%s matches %s. Keys are case-sensitive, only ** crosses a /, and a folder's objects are FOLDER/*", b.name, pattern)
}

// walk visits at least the objects that pattern matches.
func (b *bucket) walk(ctx context.Context, pattern string, visit func(providers.File)) error {
	prefix := glob.Prefix(pattern)
	// XML cannot carry every key, so they are asked for escaped.
	query := url.Values{"list-type": {"2"}, "encoding-type": {"url"}, "prefix": {prefix}}
	if rest := pattern[len(prefix):]; !strings.ContainsAny(rest, "/[") && !strings.Contains(rest, "**") {
		query.Set("delimiter", "/") // which leaves out the folders below
	}
	tokens := map[string]bool{"": true}
	for {
		p, err := b.page(ctx, query)
		if err != nil {
			return err
		}
		for _, object := range p.Contents {
			if p.EncodingType == "url" {
				if object.Key, err = url.QueryUnescape(object.Key); err != nil {
					return fmt.Errorf("the server escaped a key wrongly: %w", err)
				}
			}
			tag := strings.Trim(object.ETag, `"`)
			visit(providers.File{Name: object.Key, Size: object.Size, Stamp: tag, Digest: func() string { return tag }})
		}
		if !p.IsTruncated {
			return nil
		}
		if tokens[p.NextContinuationToken] {
			return errors.New("the server says that there are more objects, but gives no new continuation token. It must support ListObjectsV2")
		}
		tokens[p.NextContinuationToken] = true
		query.Set("continuation-token", p.NextContinuationToken)
	}
}

func (b *bucket) page(ctx context.Context, query url.Values) (p page, err error) {
	address := b.url + "/?" + strings.ReplaceAll(query.Encode(), "+", "%20")
	err = b.get(ctx, address, nil, func(response *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(response.Body, largestPage))
		if err != nil {
			return err
		}
		p = page{}
		if err := xml.Unmarshal(body, &p); err != nil {
			return fmt.Errorf("that is no list of objects (%w). Check that endpoint is the address of the S3 API and not of a console, or end it with /%s", err, b.name)
		}
		return nil
	})
	return p, err
}
