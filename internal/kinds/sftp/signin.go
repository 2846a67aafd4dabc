package sftp

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

// signer is nil without a private_key.
func (s *settings) signer() (ssh.Signer, error) {
	if s.privateKey == "" {
		return nil, nil
	}
	// An environment variable often spells line breaks as \n, and a heredoc indents.
	var text []byte
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimPrefix(s.privateKey, "\uFEFF"), `\n`, "\n")) {
		text = append(text, strings.TrimSpace(line)+"\n"...)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if errors.As(err, new(*ssh.PassphraseMissingError)) {
		if s.passphrase == "" {
			return nil, errors.New("private_key is encrypted; give its passphrase")
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(s.passphrase))
	}
	switch {
	case err == nil:
		return signer, nil
	case errors.Is(err, x509.IncorrectPasswordError):
		return nil, errors.New("passphrase does not open private_key")
	case strings.HasPrefix(s.privateKey, "PuTTY-User-Key-File"):
		return nil, errors.New("private_key is in PuTTY's format; export it from PuTTYgen as an OpenSSH key")
	case strings.Contains(s.privateKey, "BEGIN ENCRYPTED PRIVATE KEY"):
		return nil, errors.New("private_key is encrypted as PKCS #8; convert it to OpenSSH's format with ssh-keygen -p -f FILE")
	case !strings.Contains(s.privateKey, "PRIVATE KEY"):
		return nil, errors.New(`private_key must be the text of the private key, not its file's name or the public key. Read a file with file("NAME")`)
	}
	return nil, fmt.Errorf("private_key cannot be read (%w); check that it is whole, with its line breaks", err)
}

// signIn is one attempt to sign in.
type signIn struct {
	*settings
	key ssh.Signer // nil without one

	isTrusted    bool // the server has shown a pinned key
	sentPassword bool
	answered     bool // a prompt
}

func (s *signIn) methods() (methods []ssh.AuthMethod) {
	if s.key != nil {
		methods = append(methods, ssh.PublicKeys(s.key))
	}
	if s.password != "" || s.key == nil {
		methods = append(methods, ssh.PasswordCallback(s.sendPassword), ssh.KeyboardInteractive(s.answer))
	}
	return methods
}

func (s *signIn) sendPassword() (string, error) {
	s.sentPassword = true
	return s.password, nil
}

// answer gives the password to the first hidden prompt, whatever its language, and to no other.
func (s *signIn) answer(_, _ string, prompts []string, echoed []bool) ([]string, error) {
	if len(prompts) == 0 {
		return nil, nil
	}
	if s.answered || len(prompts) > 1 || echoed[0] {
		return nil, fmt.Errorf("the server asks %.100q, and decant can give only the password. It may be wrong or expired, or the account may need a second factor", strings.Join(prompts, " "))
	}
	s.answered, s.sentPassword = true, true
	return []string{s.password}, nil
}

// explain says what to change after the server refused every method.
func (s *signIn) explain(err error) error {
	if !strings.Contains(err.Error(), "unable to authenticate") { // the library has no type for it
		return err
	}
	switch {
	case s.key != nil && s.sentPassword:
		return fmt.Errorf("the server refused the private_key and the password of %q", s.username)
	case s.key != nil:
		return fmt.Errorf("the server refused the private_key of %q. Check username, that the server has the public key %s, and whether it wants a password too",
			s.username, ssh.FingerprintSHA256(s.key.PublicKey()))
	case s.sentPassword:
		return fmt.Errorf("the server refused the password of %q. Check username and password", s.username)
	}
	return fmt.Errorf("the server takes no password for %q; give a private_key", s.username)
}
