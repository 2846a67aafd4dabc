package discover

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/web"
)

// reuseAuth has r sign in by an auth block of the folder: the one that the user named, the one with the
// credentials that the user gave, or else the one that already goes to r's server.
func (d *discovery) reuseAuth(r *request) error {
	auth, err := d.folderAuth(r)
	switch {
	case auth == nil:
		return err
	case auth.Missing != nil && d.opts.Auth != "":
		return auth.Missing
	case auth.Missing != nil:
		d.project.Warn("", fmt.Sprintf("%s is for this server, but cannot be used:\n%v", auth.Address(), auth.Missing))
		return nil //nolint:nilerr // the user did not ask for it, and the API may be open
	}
	if drafted := r.draft.Auth; drafted != nil {
		r.variables = slices.DeleteFunc(r.variables, func(v Variable) bool { return v.Name == drafted.Env || v.Name == drafted.UsernameEnv })
	}
	r.auth, r.draft.Auth, r.draft.More.Auth = auth.Auth, nil, auth.Label
	d.Notes = append(d.Notes, "The requests sign in by "+auth.Address()+", which the folder has already.")
	return nil
}

func (d *discovery) folderAuth(r *request) (*drafting.Auth, error) {
	auths := d.opts.Folder.Auths
	if d.opts.Auth != "" {
		label := strings.TrimPrefix(d.opts.Auth, "auth.")
		labels := each.Map(auths, func(a drafting.Auth) string { return a.Label })
		i := slices.Index(labels, label)
		if i < 0 {
			return nil, fmt.Errorf("-auth: the folder has no auth block named %q that is enabled and does without each.%s", label, suggest.Hint(label, labels))
		}
		if r.auth != nil {
			return nil, errors.New("-auth cannot be used beside other credentials; leave one of them out")
		}
		return &auths[i], nil
	}
	var nearest []*drafting.Auth
	mostShared := 1
	for i := range auths {
		auth, shared := &auths[i], sharedSteps(auths[i].URLs, r.url)
		if given := r.auth; given != nil {
			if auth.Missing == nil && auth.Kind == given.Kind && auth.Token == given.Token && auth.Username == given.Username &&
				auth.Password == given.Password && strings.EqualFold(auth.Header, given.Header) && auth.Query == given.Query {
				return auth, nil
			}
		} else if shared > mostShared {
			nearest, mostShared = []*drafting.Auth{auth}, shared
		} else if shared == mostShared {
			nearest = append(nearest, auth)
		}
	}
	if len(nearest) > 1 {
		addresses := each.Map(nearest, func(a *drafting.Auth) string { return a.Address() })
		d.project.Warn("", fmt.Sprintf("%s go to this server, so none is used; choose one with -auth=NAME", suggest.List(addresses, "and")))
		return nil, nil
	}
	return cmp.Or(nearest...), nil
}

// sharedSteps says how far the nearest of the URLs goes along with u: 0 if none has its scheme,
// host and port, and one more for each step of the path that they share.
func sharedSteps(urls []string, u *url.URL) (most int) {
	steps := strings.Split(u.Path, "/")
	for _, text := range urls {
		known, _, isTemplate := strings.Cut(text, "${")
		other, err := url.Parse(known)
		if err != nil || isTemplate && other.Path == "" || web.OriginOf(other) != web.OriginOf(u) {
			continue
		}
		shared, others := 1, strings.Split(other.Path, "/")
		for shared < min(len(steps), len(others)) && steps[shared] == others[shared] {
			shared++
		}
		most = max(most, shared)
	}
	return most
}

// folderBase returns the folder's variable or local that holds the most of the start of address.
func (d *discovery) folderBase(address string) (longest drafting.Base) {
	for _, base := range d.opts.Folder.Bases {
		rest, isStart := strings.CutPrefix(address, base.URL)
		endsWithStep := strings.HasSuffix(base.URL, "/") && !strings.HasSuffix(base.URL, "://") || rest == "" || rest[0] == '/' || rest[0] == '?'
		if isStart && endsWithStep && len(base.URL) > len(longest.URL) {
			longest = base
		}
	}
	return longest
}
