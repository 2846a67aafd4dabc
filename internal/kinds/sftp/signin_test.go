package sftp

import (
	"crypto/ed25519"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// heardBy signs in to a server that asks for a password and then a code, and returns all that the server was told.
func heardBy(t *testing.T, isPinned bool) (heard []string, err error) {
	hostKey, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	server := &ssh.ServerConfig{
		AuthLogCallback: func(conn ssh.ConnMetadata, _ string, _ error) { heard = append(heard, conn.User()) },
		KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			for _, prompt := range []string{"Passwort:", "Code:"} {
				answers, _ := ask("", "", []string{prompt}, []bool{false})
				heard = append(heard, answers...)
			}
			return nil, errors.New("refused")
		},
	}
	server.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _, _, _ = ssh.NewServerConn(conn, server) // it lets no one in
		}
	}()

	_, pin := keyFrom(t, 1)
	if isPinned {
		pin = ssh.FingerprintSHA256(hostKey.PublicKey())
	}
	address := listener.Addr().String()
	_, err = newPool(&settings{address: address, pins: parsePins(pin, address), username: "me", password: "secret", timeout: time.Minute}).take(t.Context())
	listener.Close()
	<-served
	return heard, err
}

func TestAStrangerIsToldNothing(t *testing.T) {
	heard, err := heardBy(t, false)
	if len(heard) > 0 || err == nil || !strings.Contains(err.Error(), "not the one in host_key") {
		t.Errorf("the server heard %q, and the error is: %v", heard, err)
	}
}

func TestThePasswordAnswersOnlyOnePrompt(t *testing.T) {
	heard, err := heardBy(t, true)
	if len(slices.DeleteFunc(heard, func(text string) bool { return text != "secret" })) != 1 || err == nil || !strings.Contains(err.Error(), `the server asks "Code:"`) {
		t.Errorf("the server heard %q, and the error is: %v", heard, err)
	}
}
