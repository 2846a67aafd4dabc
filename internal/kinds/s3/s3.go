// Package s3 is the source "s3": objects in Amazon S3, or on a server that speaks its protocol.
package s3

import (
	"context"
	"net/url"
	"strings"

	"github.com/decant/decant/internal/kinds/source"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
)

// Kind is the source "s3".
var Kind = &source.Kind{
	Block: language.Block{
		Name: "s3",
		Doc:  "Reads objects in a bucket of Amazon S3, or of a server that speaks its protocol.",
		Arguments: []language.Argument{
			{Name: "bucket", Required: true, Locates: true, Doc: "The bucket's name."},
			{Name: "pattern", Type: language.Pattern, Default: "**", Scope: language.PatternScope, Doc: "A glob that picks objects by key."},
			{Name: "endpoint", Type: language.URL, Locates: true, Doc: "The server, such as `\"https://minio.example:9000\"`; without it, Amazon's for the region of `auth`."},
			{Name: "auth", Type: language.Reference, Doc: "An `auth \"aws_sigv4\"` block, such as `auth.aws`; without it, the bucket must be public."},
			source.OnlyNew,
			{Name: "timeout", Type: language.Duration, Default: "60s", Doc: "The longest silence of the server."},
			{Name: "retries", Type: language.Integer, Default: "3", Most: 9, Doc: "How often to repeat a request, or resume a download, after a network or server error."},
		},
		Blocks: []*language.Block{language.TLS},
	},
	Decode: decode,
}

// Old buckets, and those of other servers, need not keep to Amazon's present rules for names.
var (
	bucketName = lazy.Regexp(`^[A-Za-z0-9][\w.:-]*$`)
	hostLabel  = lazy.Regexp(`^[a-z0-9][a-z0-9-]*$`)
)

func decode(d language.SourceDecoder) (source.Settings, string) {
	name := strings.TrimPrefix(strings.TrimSpace(d.Text("bucket")), "s3://")
	s := &settings{bucket: strings.TrimSuffix(name, "/"), endpoint: strings.TrimRight(d.Text("endpoint"), "/"), http: d.Connection()}
	if d.Sure("bucket") && (!bucketName.MatchString(s.bucket) || strings.HasPrefix(name, "arn:")) {
		d.Invalid("bucket", `Give only the bucket's name, such as "acme-exports". A folder belongs in pattern, and a server in endpoint.`)
	}
	if strings.ContainsAny(s.endpoint, "?#@") && d.Sure("endpoint") {
		d.Invalid("endpoint", `Give only the server, such as "https://minio.example:9000". Keys belong in an auth "aws_sigv4" block.`)
	}
	if auth := s.http.Auth; auth != nil && auth.Kind != "aws_sigv4" {
		d.Invalid("auth", `S3 takes an auth "aws_sigv4", and %s is an auth %q.`, auth.Address(), auth.Kind)
	}
	pattern, shown := d.Pattern("pattern")
	s.pattern = pattern
	return s, d.Secrets().Scrub("s3://"+s.bucket) + "/" + shown
}

type settings struct {
	bucket, endpoint string
	pattern          func(providers.Scope) (string, error)
	http             *providers.HTTP
}

func (s *settings) Open(env source.Env) (providers.Source, error) { return reader{s, env}, nil }

// address is the bucket's URL. region is empty without an auth.
func (s *settings) address(region string) string {
	if s.endpoint != "" {
		server, err := url.Parse(s.endpoint)
		namesBucket := err == nil && (strings.HasSuffix(server.Path, "/"+s.bucket) || server.Path == "" && isHostOf(s.bucket, server.Hostname()))
		if namesBucket {
			return s.endpoint
		}
		return s.endpoint + "/" + s.bucket
	}
	host := "s3.amazonaws.com"
	switch {
	case strings.HasPrefix(region, "cn-"):
		host = "s3." + region + ".amazonaws.com.cn"
	case region != "":
		host = "s3." + region + ".amazonaws.com"
	}
	if !hostLabel.MatchString(s.bucket) { // Amazon's certificate covers no name with a dot
		return "https://" + host + "/" + s.bucket
	}
	return "https://" + s.bucket + "." + host
}

// isHostOf tells BUCKET.s3.example.com from a server that is only named like its bucket, as in exports.example.com.
func isHostOf(bucket, host string) bool {
	server, ok := strings.CutPrefix(host, bucket+".")
	return ok && strings.Count(server, ".") >= 2
}

type reader struct {
	*settings
	env source.Env
}

func (r reader) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	get, err := r.env.HTTP.Getter(ctx, r.http, fetch)
	if err != nil {
		return err
	}
	b := &bucket{name: r.bucket, get: get, auth: r.http.Auth, secrets: r.env.Secrets}
	if r.http.AuthFor != nil {
		if b.auth, err = r.http.AuthFor(fetch.Scope.Each); err != nil {
			return err
		}
	}
	b.url = r.address(b.region())
	reading := stored.Reading{Format: r.env.Format, Secrets: r.env.Secrets, Deliver: deliver}
	return reading.Files(ctx, b, r.pattern, fetch)
}

// region is escaped, as a control row may supply it and it goes into a host's name.
func (b *bucket) region() string {
	if b.auth == nil {
		return ""
	}
	return url.QueryEscape(strings.ToLower(b.auth.Own.Text["region"]))
}
