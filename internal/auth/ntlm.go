package auth

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/Azure/go-ntlmssp"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var ntlmSchemes = []string{"NTLM", "Negotiate"}

var ntlm = &Kind{
	Block: language.Block{
		Name: "ntlm",
		Doc:  "Signs in with a Windows account, by NTLM version 2.",
		Arguments: []language.Argument{
			{Name: "username", Required: true, Sensitive: true, Scope: "each", Doc: "The account, as `\"DOMAIN\\\\user\"` or `\"user@domain\"`."},
			{Name: "password", Type: language.Password, Required: true, Scope: "each", Doc: "The account's password."},
		},
	},
	Schemes: ntlmSchemes,
	Decode: func(d language.Decoder, spec *providers.Auth) {
		spec.Username, spec.Password = strings.TrimRight(d.Text("username"), "\r\n"), d.Text("password")
		if strings.ContainsAny(spec.Username, "\t\r\n") {
			d.Invalid("username", `This holds a tab or a line break: in quoted text, \t, \n and \r are escapes. Write the backslash twice, as in "DOMAIN\\user".`)
		}
	},
	New: func(spec *providers.Auth, secrets *secret.Set) (Method, error) {
		secrets.AddCredential(spec.Password)
		n := &ntlmClient{username: spec.Username, password: spec.Password, guard: newPasswordGuard()}
		n.scheme.Store(&ntlmSchemes[0])
		return Method{Send: n.send, Header: "Authorization"}, nil
	},
}

// mostHandshakes allows for a change of scheme, and for connections that end in the middle.
const mostHandshakes = 4

// ntlmClient signs connections in. It is not the library's Negotiator, which first asks without credentials,
// and so may get only public records, and which lets parallel requests take each other's connections.
type ntlmClient struct {
	username, password string
	scheme             atomic.Pointer[string] // the last that a server asked for
	guard              *passwordGuard
}

var errOtherScheme = errors.New("the server asks for another scheme")

func (n *ntlmClient) send(req *http.Request, _ Token, w Wire) (*http.Response, error) {
	turns := 1 // of the two that a handshake takes, the request has had one
	if c := w.Reuse(req.URL); c != nil {
		response, err := c.RoundTrip(req)
		if err == nil && response.StatusCode == http.StatusUnauthorized {
			discard(response) // some servers sign in only one request
			response, err, turns = nil, ErrDisconnected, 2
		}
		c.Release(response, true)
		if !errors.Is(err, ErrDisconnected) {
			return response, err
		}
	}
	for range mostHandshakes {
		// All waiting comes first, as a server soon closes a quiet connection.
		for range turns {
			if err := w.AwaitTurn(req.Context()); err != nil {
				return nil, err
			}
		}
		// It is always a new connection: Apache cannot shake hands twice on one.
		c := w.Connect(req.URL)
		response, isSignedIn, err := n.shakeHands(req, c)
		c.Release(response, isSignedIn)
		if !errors.Is(err, ErrDisconnected) && !errors.Is(err, errOtherScheme) {
			return response, err
		}
		turns = 2
	}
	return nil, errors.New("NTLM needs two requests on one connection, and the server keeps closing it. Have keep-alive switched on, at the server and at any proxy")
}

func (n *ntlmClient) shakeHands(req *http.Request, c Connection) (response *http.Response, isSignedIn bool, err error) {
	scheme := *n.scheme.Load()
	hello, err := ntlmssp.NewNegotiateMessage("", "")
	if err != nil {
		return nil, false, err
	}
	first, err := withAuthorization(req, scheme+" "+base64.StdEncoding.EncodeToString(hello))
	if err != nil {
		return nil, false, err
	}
	response, err = c.RoundTrip(first)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, false, err
	}
	offer, found := offered(response.Header, append([]string{scheme}, ntlmSchemes...)...)
	if !found || offer.scheme == scheme && offer.params == "" {
		return response, false, nil
	}
	discard(response)
	n.scheme.Store(&offer.scheme)
	if offer.params == "" {
		return nil, false, errOtherScheme
	}

	proof, err := n.answer(offer)
	if err != nil {
		return nil, false, fmt.Errorf("the server's %s challenge cannot be answered by NTLM version 2: %w", offer.scheme, err)
	}
	second, err := withAuthorization(req, proof)
	if err != nil {
		return nil, false, err
	}
	response, err = n.guard.try(second, c)
	return response, err == nil && accepts(response) && response.Header.Get("Persistent-Auth") != "false", err
}

func (n *ntlmClient) answer(c challenge) (string, error) {
	message, err := base64.StdEncoding.DecodeString(c.params)
	if err != nil {
		return "", err
	}
	proof, err := ntlmssp.NewAuthenticateMessage(message, n.username, n.password, nil)
	return c.scheme + " " + base64.StdEncoding.EncodeToString(proof), err
}
