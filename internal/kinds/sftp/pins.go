package sftp

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/decant/decant/internal/lazy"
)

// pins are the host keys that host_key names.
type pins struct {
	fingerprints []string
	types        []string // of those that were given as whole keys
	flaw         string   // why there are none
}

var (
	// WinSCP shows a fingerprint without its SHA256:, and some tools pad it.
	fingerprintWord = lazy.Regexp(`^(?i:SHA256:)?([A-Za-z0-9+/]{43})=?[.,]?$`)
	md5Fingerprint  = lazy.Regexp(`(?i)([0-9a-f]{2}:){15}`)
	// The format of RFC 4716 has headers, and then the key over several lines.
	keyBlock = lazy.Regexp(`(?s)---- BEGIN SSH2 PUBLIC KEY ----.*?\n\s*(AAAA[A-Za-z0-9+/=\s]*)---- END SSH2 PUBLIC KEY ----`)
)

// pin is one key or fingerprint.
type pin struct {
	fingerprint, keyType string
	hosts                string // of a known_hosts line
}

// parsePins finds keys and fingerprints in what ssh, ssh-keygen, ssh-keyscan and other clients print.
func parsePins(text, address string) (p pins) {
	text = keyBlock.ReplaceAllStringFunc(strings.TrimPrefix(text, "\uFEFF"), func(block string) string {
		return strings.Join(strings.Fields(keyBlock.FindStringSubmatch(block)[1]), "")
	})
	var found []pin
	var revoked []string
	for line := range strings.Lines(text) {
		switch words := strings.Fields(line); {
		case len(words) == 0, strings.HasPrefix(words[0], "#"), words[0] == "@cert-authority":
		case words[0] == "@revoked":
			for _, one := range pinsIn(words) {
				revoked = append(revoked, one.fingerprint)
			}
		default:
			found = append(found, pinsIn(words)...)
		}
	}
	// A pasted line may know the server by another name. But in a whole known_hosts, other servers' keys are no pins.
	hasManyHosts := slices.ContainsFunc(found, func(one pin) bool { return one.hosts != found[0].hosts })
	for _, one := range found {
		if !slices.Contains(revoked, one.fingerprint) && (!hasManyHosts || one.isFor(address)) {
			p.fingerprints, p.types = append(p.fingerprints, one.fingerprint), append(p.types, one.keyType)
		}
	}
	switch {
	case len(p.fingerprints) > 0:
	case strings.TrimSpace(text) == "":
		p.flaw = "The source has no host_key"
	case len(found) > 0:
		p.flaw = "No line of host_key is valid for " + knownhosts.Normalize(address)
	case md5Fingerprint.MatchString(text):
		p.flaw = "The host_key is an MD5 fingerprint, which is too weak"
	default:
		p.flaw = "The host_key holds no whole SHA256 fingerprint or public key of a server"
	}
	return p
}

func pinsIn(words []string) (found []pin) {
	for i, word := range words {
		if match := fingerprintWord.FindStringSubmatch(word); match != nil {
			found = append(found, pin{fingerprint: "SHA256:" + match[1]})
			continue
		}
		blob, _ := base64.StdEncoding.DecodeString(word) // most words are neither base64 nor a key
		key, err := ssh.ParsePublicKey(blob)
		if err != nil {
			continue
		}
		whole := pin{fingerprint: ssh.FingerprintSHA256(key), keyType: key.Type()}
		if i == 2 {
			whole.hosts = words[0]
		}
		return []pin{whole} // the rest is its comment
	}
	return found
}

func (p pin) isFor(address string) bool {
	name := knownhosts.Normalize(address)
	hashed, isHashed := strings.CutPrefix(p.hosts, "|1|")
	if !isHashed {
		return p.hosts == "" || slices.Contains(strings.Split(strings.ToLower(p.hosts), ","), name)
	}
	encodedSalt, hash, _ := strings.Cut(hashed, "|")
	salt, _ := base64.StdEncoding.DecodeString(encodedSalt) // a damaged one matches nothing
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == hash
}

// algorithms are the ways in which a server may prove its key, with those of the pinned types first.
func (p pins) algorithms() []string {
	var pinned, others []string
	for _, algorithm := range []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	} {
		if slices.Contains(p.types, keyTypeOf(algorithm)) {
			pinned = append(pinned, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return append(pinned, others...)
}

func keyTypeOf(algorithm string) string {
	if strings.HasPrefix(algorithm, "rsa-") {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}

// strangerError ends a handshake, before signing in, at a key that is not pinned.
type strangerError struct{ key ssh.PublicKey }

func (e *strangerError) Error() string { return "unknown host key " + ssh.FingerprintSHA256(e.key) }

func (p pins) check(key ssh.PublicKey) error {
	if slices.Contains(p.fingerprints, ssh.FingerprintSHA256(key)) {
		return nil
	}
	return &strangerError{key}
}

// refuse is the error for a server that has only these keys.
func (p pins) refuse(keys []ssh.PublicKey) error {
	cause := "its host key is not the one in host_key: it was replaced, or this is another server"
	if p.flaw != "" {
		cause = "its host key is unknown. " + p.flaw
	}
	var lines strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&lines, "\n  host_key = %q  # %s", ssh.FingerprintSHA256(key), key.Type())
	}
	return fmt.Errorf("%s. No credentials were sent. Check one of the server's fingerprints with its owner, and then pin it:%s", cause, &lines)
}
