package sftp

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func keyFrom(t *testing.T, seed byte) (line, fingerprint string) {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	if err != nil {
		t.Fatal(err)
	}
	return string(ssh.MarshalAuthorizedKey(key)), ssh.FingerprintSHA256(key)
}

func TestPinsAsUsersPasteThem(t *testing.T) {
	const address = "sftp.example:2222"
	line, fingerprint := keyFrom(t, 1)
	other, _ := keyFrom(t, 2)
	blob := strings.Fields(line)[1]
	for _, text := range []string{
		fingerprint,
		" sha256:" + fingerprint[7:] + "=\r\n",
		"256 " + fingerprint + " root@sftp (ED25519)",
		"ED25519 key fingerprint is " + fingerprint + ".",
		"ssh-ed25519 255 " + fingerprint[7:],
		"\uFEFF" + line,
		blob,
		"# 192.0.2.1:22 SSH-2.0-OpenSSH_9.2\n192.0.2.1 " + line,
		"other.example " + other + "[sftp.example]:2222,192.0.2.1 " + line,
		knownhosts.HashHostname("other.example") + " " + other + knownhosts.HashHostname("[sftp.example]:2222") + " " + line,
		"@revoked * " + other + "@cert-authority * " + other + other + line,
		"---- BEGIN SSH2 PUBLIC KEY ----\r\nComment: \"ours\"\r\n" + blob[:40] + "\r\n" + blob[40:] + "\r\n---- END SSH2 PUBLIC KEY ----\r\n",
	} {
		if got := parsePins(text, address); !slices.Equal(got.fingerprints, []string{fingerprint}) || got.flaw != "" {
			t.Errorf("%q gave %+v", text, got)
		}
	}
	for text, flaw := range map[string]string{
		"":               "no host_key",
		"*":              "no whole",
		fingerprint[:30]: "no whole",
		"MD5:" + strings.Repeat("ab:", 15) + "ab":  "MD5",
		"a.example " + line + "b.example " + other: "valid for [sftp.example]:2222",
	} {
		if got := parsePins(text, address); got.fingerprints != nil || !strings.Contains(got.flaw, flaw) {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestHostsAsUsersWriteThem(t *testing.T) {
	for host, want := range map[string]string{
		"SFTP.example": "sftp.example:22", "sftp://sftp.example:2222/": "sftp.example:2222", "::1": "[::1]:22", "[::1]:23": "[::1]:23",
		"me@sftp.example": "", "sftp.example/out": "", "sftp.example:/out": "", "ftp://sftp.example": "", "sftp.example:99999": "",
	} {
		if got := addressOf(host); got != want {
			t.Errorf("%q gave %q, want %q", host, got, want)
		}
	}
}
