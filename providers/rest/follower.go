package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// follower pages by what each page says comes next: a link or a token.
type follower struct {
	*reading
	first, due web.Request
	sent       loopGuard
	// downloads is set when the first page too came from a host without the
	// credentials: the API redirects each page to a signed address.
	downloads bool
	deadEnd   string // what the last page had in place of a link or token
}

func (f *follower) fetch(ctx context.Context, number int) (*page, error) {
	if number == 1 {
		f.isRepeat(f.due)
	}
	req, err := withSize(f.due, f.spec.Pagination)
	if err != nil {
		return nil, err
	}
	p, err := f.fetchPage(ctx, req, number)
	if err != nil {
		return nil, err
	}
	switch {
	case number == 1:
		f.downloads = !req.Trust.Allows(p.url)
	case f.downloads:
		f.checkLink(req, req.URL, p)
	default:
		f.checkLink(req, p.url, p)
	}
	return p, nil
}

func (f *follower) isRepeat(req web.Request) bool {
	param := f.spec.Pagination.Param
	return f.sent.repeats(maphash.Comparable(seed, [3]string{req.URL.String(), string(req.Body), req.Public.Get(param)}))
}

func (f *follower) mayEndWith(int) bool { return false }
func (f *follower) isProbing() bool     { return false }

func (f *follower) reportDoubts(promise string) {
	if promise != "" {
		stopWhen := f.spec.Pagination.StopWhen
		f.sender.doubt(providers.CutShort, "%s: %s says that there is more, but the next page cannot be asked for, because %s",
			promise, place(stopWhen.Path, stopWhen.Header), f.deadEnd)
	}
}

func (f *follower) advance(p *page) (more bool, err error) {
	if p.stop {
		return false, nil
	}
	paging := f.spec.Pagination
	at := format.Condition{Path: paging.Path, Header: cmp.Or(paging.Header, "Link")}
	// A header can spell null only as text.
	if p.marker.IsEmpty() || p.marker == (schema.Raw{Kind: schema.Bool, Text: "false"}) || paging.Path == nil && p.marker.Text == "null" {
		f.deadEnd = f.state(at, p.marker)
		return false, nil
	}
	switch {
	case p.marker.Kind == schema.Bool, paging.Kind == "next_link" && p.marker.Kind != schema.Text:
		return false, fmt.Errorf("%s, which is no %s. Point path at the value that names the next page",
			f.state(at, p.marker), strings.ReplaceAll(paging.Kind, "_", " "))
	case paging.Kind == "token":
		if f.due, err = f.first.WithParam(paging.In, paging.Param, p.marker); err != nil {
			return false, err
		}
	default:
		if f.due.URL, err = web.ParseURL(p.marker.Text, p.url); err != nil {
			return false, fmt.Errorf("the next link %q %w", f.sender.excerpt([]byte(p.marker.Text)), err)
		}
	}
	if f.isRepeat(f.due) {
		return false, errors.New("the next request would repeat an earlier one, so paging would never end. If a field marks the last page, name it in stop_when")
	}
	if p.number == paging.MaxPages {
		return false, tooManyPages(paging)
	}
	return true, nil
}
