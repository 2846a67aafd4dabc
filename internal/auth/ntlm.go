package auth

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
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

// ntlmClient shakes hands for every request. It is not the library's Negotiator, which first asks
// without credentials, and so may get only public records, and which hides network errors behind a 401.
type ntlmClient struct {
	username, password string
	scheme             atomic.Pointer[string] // the last that a server asked for
	guard              *passwordGuard
}

func (n *ntlmClient) send(req *http.Request, _ Token, w Wire) (*http.Response, error) {
	return w.Alone(func(w Wire) (*http.Response, error) {
		turns := 1 // the first request has had its own
		for range mostHandshakes {
			// All waiting comes first, as a server soon closes a quiet connection.
			for range turns {
				if err := w.AwaitTurn(req.Context()); err != nil {
					return nil, err
				}
			}
			response, err := n.shakeHands(req, w)
			if response != nil || err != nil {
				return response, err
			}
			turns = 2
		}
		return nil, errors.New("NTLM needs two requests on one connection, and the server keeps closing it. Have keep-alive switched on, at the server and at any proxy")
	})
}

// shakeHands returns neither a response nor an error if it must begin again.
func (n *ntlmClient) shakeHands(req *http.Request, w Wire) (*http.Response, error) {
	var connection net.Conn
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { connection = got.Conn }})
	scheme := *n.scheme.Load()
	hello, err := ntlmssp.NewNegotiateMessage("", "")
	if err != nil {
		return nil, err
	}
	first, err := withAuthorization(ctx, req, scheme+" "+base64.StdEncoding.EncodeToString(hello))
	if err != nil {
		return nil, err
	}
	response, err := w.RoundTrip(first)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	c, found := offered(response.Header, append([]string{scheme}, ntlmSchemes...)...)
	if !found || c.scheme == scheme && c.params == "" {
		return response, nil
	}
	discard(response)
	n.scheme.Store(&c.scheme)
	if c.params == "" || response.Close {
		return nil, nil
	}

	proof, err := n.answer(c)
	if err != nil {
		return nil, fmt.Errorf("the server's %s challenge cannot be answered by NTLM version 2: %w", c.scheme, err)
	}
	second, err := withAuthorization(ctx, req, proof)
	if err != nil {
		return nil, err
	}
	challenged := connection
	hasMoved := func(*http.Response) bool { return connection != challenged }
	response, err = n.guard.try(second, w, hasMoved)
	if err == nil && response.StatusCode == http.StatusUnauthorized && hasMoved(response) {
		discard(response)
		return nil, nil
	}
	return response, err
}

func (n *ntlmClient) answer(c challenge) (string, error) {
	message, err := base64.StdEncoding.DecodeString(c.params)
	if err != nil {
		return "", err
	}
	proof, err := ntlmssp.NewAuthenticateMessage(message, n.username, n.password, nil)
	return c.scheme + " " + base64.StdEncoding.EncodeToString(proof), err
}
