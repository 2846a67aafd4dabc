package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/decant/decant/internal/web"
)

const (
	defaultRedirectURL = "http://127.0.0.1:0/callback"
	longestLogin       = 10 * time.Minute
)

func (o *oauthClient) authorize(ctx context.Context, s Sender, visit func(url, code string)) (redeem func() (Token, error), err error) {
	if _, err := web.ParseURL(o.AuthURL, nil); err != nil {
		return nil, fmt.Errorf("auth_url %w", err)
	}
	listener, redirect, err := listenForRedirect(ctx, cmp.Or(o.RedirectURL, defaultRedirectURL))
	if err != nil {
		return nil, err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: redirectHandler(state, answers), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer server.Close()

	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for _, p := range o.Params {
		options = append(options, oauth2.SetAuthURLParam(p.Name, p.Value))
	}
	config := oauth2.Config{ClientID: o.ClientID, Endpoint: oauth2.Endpoint{AuthURL: o.AuthURL}, RedirectURL: redirect, Scopes: o.Scopes}
	visit(config.AuthCodeURL(state, options...), "")

	var answer url.Values
	select {
	case answer = <-answers:
	case <-time.After(longestLogin):
		return nil, fmt.Errorf("the browser did not come back to %s within %d minutes; check that the service has this redirect_url registered", redirect, longestLogin/time.Minute)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	code := answer.Get("code")
	if code == "" {
		reason := s.Excerpt([]byte(answer.Get("error") + " " + answer.Get("error_description")))
		return nil, fmt.Errorf("the service did not authorize decant: %s", cmp.Or(reason, "it sent no code"))
	}
	o.secrets.Add(code)
	o.secrets.Add(verifier)
	form := o.params()
	form.Set("grant_type", "authorization_code")
	form.Set("code", code)
	form.Set("code_verifier", verifier)
	form.Set("redirect_uri", redirect)
	return func() (Token, error) { return o.redeem(ctx, s, form) }, nil
}

// listenForRedirect returns address with a free port in place of port 0.
func listenForRedirect(ctx context.Context, address string) (net.Listener, string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || !web.IsLoopback(u) {
		return nil, "", errors.New("redirect_url must be an http:// address of this machine, such as http://127.0.0.1:8085/callback")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")))
	if err != nil {
		return nil, "", fmt.Errorf("%w. Stop what uses that port, or choose another in redirect_url", err)
	}
	if u.Port() == "0" {
		u.Host = listener.Addr().String()
		address = u.String()
	}
	return listener, address, nil
}

// redirectHandler passes on the first request that carries state. Any other
// comes from an old tab or a stranger, and changes nothing.
func redirectHandler(state string, answers chan<- url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		answer := req.URL.Query()
		if subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the login that decant is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "decant has the answer. Close this tab and return to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // before the server is closed
		select {
		case answers <- answer:
		default:
		}
	}
}
