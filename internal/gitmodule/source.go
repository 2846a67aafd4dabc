// Package gitmodule copies a module's folder out of a git repository, with the user's own git.
//
// Nothing is ever checked out. The files are read from git's objects and written here, so no
// hook, filter or attribute runs, and a copy has the same bytes on every system.
package gitmodule

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/secret"
)

// Prefix begins every git source.
const Prefix = "git::"

// Source is git::URL//FOLDER?ref=REF.
type Source struct {
	Repository string // the URL without credentials
	Folder     string // with slashes; "." is the whole repository
	Ref        string // empty for the default branch

	remote string // the URL as git gets it
}

var (
	schemes = []string{"https", "http", "ssh", "git", "file"}
	// Neither a user nor a host begins with a dash, which ssh would take for an option.
	scpLike  = lazy.Regexp(`^(\w[\w.+-]*@)?(\w[\w.-]+|\[[0-9a-fA-F:]+\]):[^:\\-][^@]*$`)
	hostName = lazy.Regexp(`^([\pL\w][\pL\w.-]*|[0-9a-fA-F:.]+)$`)
	// notARef has what git forbids in a name, and what would make it an option or a refspec.
	notARef = lazy.Regexp(`^$|^[-+/.]|[/.]$|\.\.|//|@\{|[\s\pC~^:?*\[\\]`)

	errForm = errors.New("write a git source as git::URL//FOLDER?ref=TAG, with a URL such as https://HOST/REPO.git, ssh://git@HOST/REPO.git, git@HOST:REPO.git or file:///PATH")
	errURL  = errors.New("this is not a valid URL. In a user name or password, write / as %2F, ? as %3F, # as %23, @ as %40 and % as %25")
)

// Is reports whether a module's source is meant to be a git source.
func Is(text string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), Prefix)
}

// Parse reads a text for which Is holds, and tells secrets the credentials in it.
// Its errors quote nothing, as a mistyped URL may have its password anywhere.
func Parse(text string, secrets *secret.Set) (Source, error) {
	text = strings.TrimSpace(text)[len(Prefix):]
	if strings.ContainsFunc(text, unicode.IsControl) {
		return Source{}, errors.New("a git source cannot hold a line break or another control character")
	}
	location, query, _ := strings.Cut(text, "?")
	remote, folder := cutFolder(location)
	repository, err := withoutCredentials(remote, secrets)
	if err != nil {
		return Source{}, err
	}
	if repository != remote {
		remote = escapeCredentials(remote)
	}
	ref, err := readRef(query)
	if err != nil {
		return Source{}, err
	}
	return Source{Repository: repository, Folder: ".", Ref: ref, remote: remote}.Join(strings.TrimLeft(folder, "/"))
}

// cutFolder cuts at the first // that is not the scheme's.
func cutFolder(location string) (remote, folder string) {
	start := 0
	if i := strings.Index(location, "://"); i >= 0 {
		start = i + len("://")
	}
	rest, folder, _ := strings.Cut(location[start:], "//")
	return location[:start] + strings.TrimSuffix(rest, "/"), folder
}

func withoutCredentials(remote string, secrets *secret.Set) (string, error) {
	scheme, _, hasScheme := strings.Cut(remote, "://")
	switch {
	case !hasScheme && scpLike.MatchString(remote):
		return remote, nil
	case !hasScheme || !slices.Contains(schemes, scheme):
		return "", errForm // git would run a program named after any other transport
	}
	address, err := url.Parse(remote)
	if err != nil || strings.Contains(remote, "#") {
		return "", errURL
	}
	if scheme == "file" && address.User == nil && address.Path != "" {
		return remote, nil
	}
	user := address.User.Username()
	if !hostName.MatchString(address.Hostname()) || strings.HasPrefix(user, "-") && scheme == "ssh" {
		return "", errForm
	}
	// A slash in a password would have moved the rest of it here.
	if strings.Contains(address.EscapedPath(), "@") {
		return "", errURL
	}

	password, hasPassword := address.User.Password()
	secrets.Add(password)
	if scheme == "ssh" {
		if hasPassword {
			return "", errors.New("an ssh URL cannot hold a password. Use a key")
		}
		return remote, nil
	}
	// A token may stand in place of the user. A short name is rather an organisation's, which messages need.
	const shortestToken = 16
	if len(user) >= shortestToken && !strings.Contains(address.Path, user) {
		secrets.Add(user)
	}
	address.User = nil
	return address.String(), nil
}

// escapeCredentials keeps git from taking what follows an @ in a password for the host, and printing it.
func escapeCredentials(remote string) string {
	last := strings.LastIndex(remote, "@")
	if last < 0 {
		return remote
	}
	return strings.ReplaceAll(remote[:last], "@", "%40") + remote[last:]
}

func readRef(query string) (ref string, err error) {
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		switch {
		case parameter == "", name == "depth": // Terraform's; decant fetches one commit anyway
		case name != "ref" || ref != "":
			return "", errors.New("after the ?, a git source takes only one ref=TAG, ref=BRANCH or ref=COMMIT")
		case strings.Contains(value, "//"):
			return "", errors.New("the folder comes before the ref, as in git::URL//FOLDER?ref=TAG")
		default:
			ref, err = url.PathUnescape(value)
			if err != nil || notARef.MatchString(ref) {
				return "", errors.New("the ref is not the name of a tag, a branch or a commit")
			}
		}
	}
	return ref, nil
}

// Join returns another folder of the same repository and ref.
func (s Source) Join(relative string) (Source, error) {
	relative = strings.ReplaceAll(relative, `\`, "/")
	s.Folder = path.Join(s.Folder, relative)
	if path.IsAbs(relative) || !fs.ValidPath(s.Folder) || strings.ContainsAny(s.Folder, ":?") || strings.ContainsFunc(s.Folder, unicode.IsControl) {
		return Source{}, fmt.Errorf("this folder is outside the repository %s", s.Repository)
	}
	return s, nil
}

// Allows reports whether the ref can name a commit: one that is a whole id names no other.
func (s Source) Allows(commit string) bool {
	id := strings.ToLower(s.Ref)
	return !IsCommit(id) || id == commit
}

// IsOnDisk reports whether the repository is a folder of this machine.
func (s Source) IsOnDisk() bool { return strings.HasPrefix(s.Repository, "file://") }

// Revision names the repository and ref, whatever the folder.
func (s Source) Revision() string {
	s.Folder = "."
	return s.String()
}

// String is the source in one spelling, without credentials.
func (s Source) String() string {
	text := Prefix + s.Repository
	if s.Folder != "." {
		text += "//" + s.Folder
	}
	if s.Ref != "" {
		text += "?ref=" + strings.NewReplacer("%", "%25", "&", "%26").Replace(s.Ref)
	}
	return text
}
