// Package sftp is the source "sftp": files on a server that is reached by SSH.
package sftp

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/kinds/source"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/stored"
	"github.com/decant/decant/providers"
)

// Kind is the source "sftp".
var Kind = &source.Kind{
	Block: language.Block{
		Name: "sftp",
		Doc:  "Reads files on an SFTP server.",
		Arguments: []language.Argument{
			{Name: "host", Type: language.Connection, Required: true, Locates: true, Sensitive: true, // a pasted address may hold the password
				Doc: "The server, with its port unless that is 22, as in `\"sftp.example:2222\"`."},
			{Name: "host_key", Doc: "Required. The server's `SHA256:` fingerprint, or its line of a `known_hosts` or `.pub` file. Several go on a line each."},
			{Name: "username", Required: true, Locates: true, Doc: "The account."},
			{Name: "password", Type: language.Password, Doc: "Its password. Give this or `private_key`, or both if the server wants both."},
			{Name: "private_key", Type: language.Secret, Doc: "The text of its private key, in OpenSSH or PEM format."},
			{Name: "passphrase", Type: language.Password, Doc: "What an encrypted `private_key` is opened with."},
			{Name: "path", Type: language.Pattern, Required: true, Scope: language.PatternScope,
				Doc: "A file, or a glob such as `\"out/*.csv\"`. A relative one starts at the account's home folder."},
			source.OnlyNew,
			{Name: "timeout", Type: language.Duration, Default: "60s", Doc: "The longest silence of the server."},
		},
	},
	Decode: decode,
}

type settings struct {
	address                          string // HOST:PORT
	pins                             pins
	username                         string
	password, privateKey, passphrase string
	pattern                          func(providers.Scope) (string, error)
	timeout                          time.Duration
}

func decode(d language.SourceDecoder) (source.Settings, string) {
	s := &settings{
		address: addressOf(d.Text("host")), username: strings.TrimSpace(d.Text("username")), timeout: d.Duration("timeout"),
		password: d.Text("password"), privateKey: d.Text("private_key"), passphrase: d.Text("passphrase"),
	}
	if s.address == "" && d.Sure("host") {
		d.Invalid("host", `Give only the server, such as "sftp.example" or "sftp.example:2222". The account belongs in username, and a folder in path. FTP and FTPS are other protocols.`)
	}
	if !d.Has("password") && !d.Has("private_key") {
		d.ExactlyOne("password", "private_key")
	}
	d.OnlyWith(d.Has("private_key"), "with private_key", "passphrase")
	s.pins = parsePins(d.Text("host_key"), s.address)
	if s.pins.flaw != "" && d.Sure("host_key", "host") {
		d.Unfinished("host_key", "%s, so decant cannot tell the server from an impostor and will not sign in. "+
			"Ask the server's owner for its SHA256 fingerprint; decant discover, given this source, shows the ones that the server presents.", s.pins.flaw)
	}
	pattern, shown := d.Pattern("path")
	s.pattern = pattern
	return s, d.Secrets().Scrub(s.server()) + "/" + strings.TrimPrefix(shown, "/")
}

// addressOf is empty unless host is a server and nothing else.
func addressOf(host string) string {
	if net.ParseIP(host) != nil {
		return net.JoinHostPort(host, "22")
	}
	u, err := url.Parse("sftp://" + strings.TrimPrefix(strings.ToLower(host), "sftp://"))
	if err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return ""
	}
	port := cmp.Or(u.Port(), "22")
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return ""
	}
	return net.JoinHostPort(u.Hostname(), port)
}

func (s *settings) server() string { return "sftp://" + strings.TrimSuffix(s.address, ":22") }

func (s *settings) Open(env source.Env) (providers.Source, error) {
	return reader{newPool(s), env}, nil
}

type reader struct {
	*pool
	env source.Env
}

func (r reader) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	c, err := r.take(ctx)
	if err != nil {
		return err
	}
	defer r.putBack(c)
	defer context.AfterFunc(ctx, func() { c.hangUp(ctx.Err()) })() // which ends any wait for the server
	reading := stored.Reading{Format: r.env.Format, Secrets: r.env.Secrets, Deliver: deliver}
	files := &store{connection: c, server: r.env.Secrets.ScrubKnown(r.server()), fetch: fetch}
	return reading.Files(ctx, files, r.pattern, fetch)
}
