package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/web"
)

// The waits of RFC 8628. x/oauth2's polling is not used, for the reasons beside exchange.
const (
	defaultPollInterval = 5 * time.Second
	slowDown            = 5 * time.Second
)

// authorizeDevice has a person enter a code on any device, and asks the service until they have.
func (o *oauthClient) authorizeDevice(ctx context.Context, s Sender, visit func(url, code string)) (redeem func() (Token, error), err error) {
	field, err := o.requestCodes(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("device_url: %w", err)
	}
	// Google says url where the RFC says uri.
	page, err := web.ParseURL(cmp.Or(field("verification_uri_complete"), field("verification_uri"), field("verification_url")), nil)
	if err != nil {
		return nil, fmt.Errorf("the service's verification_uri %w", err)
	}
	visit(page.String(), s.Excerpt([]byte(field("user_code"))))

	form := o.params()
	form.Set("grant_type", "urn:ietf:params:oauth:grant-type:device_code")
	form.Set("device_code", field("device_code"))
	interval, expired := seconds(field("interval"), defaultPollInterval), time.After(seconds(field("expires_in"), longestLogin))
	errExpired := fmt.Errorf("the code expired before anyone had signed in with it; %s again", o.reauthorize())
	for {
		select {
		case <-time.After(interval):
		case <-expired:
			return nil, errExpired
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		answer, err := o.exchange(ctx, s, o.forToken(form, s), form)
		switch errorCode(answer.Body) {
		case "authorization_pending":
		case "slow_down":
			interval += slowDown
		case "expired_token":
			return nil, errExpired
		case "access_denied", "authorization_declined":
			return nil, errors.New("the person who signed in did not authorize decant")
		default:
			return func() (Token, error) { return answer.Token, nil }, err
		}
	}
}

func (o *oauthClient) requestCodes(ctx context.Context, s Sender) (field func(name string) string, err error) {
	endpoint, err := formPost(o.DeviceURL, o.secrets)
	if err != nil {
		return nil, err
	}
	form := o.params()
	if len(o.Scopes) > 0 {
		form.Set("scope", strings.Join(o.Scopes, " "))
	}
	form.Set("client_id", o.ClientID) // some services look for it here, even beside Basic authentication
	read := func(answer Answer) (Token, error) {
		field = tokenFields(answer.Body)
		o.secrets.AddCredential(field("device_code"))
		switch {
		case field("device_code") != "" && field("user_code") != "":
			return Token{}, nil
		case field("error") != "":
			return Token{}, refusal(field, s)
		}
		return Token{}, fmt.Errorf("there is no device_code and user_code: %s. Check device_url", outline(answer.Body))
	}
	_, err = o.exchange(ctx, s, Exchange{Request: endpoint, Read: read}, form)
	return field, err
}

// seconds reads a number of them, which must be positive.
func seconds(text string, otherwise time.Duration) time.Duration {
	// 32 bits of seconds fit a Duration; more is as good as for ever.
	whole, _, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole, 10, 32); err == nil && n > 0 {
		return time.Duration(n) * time.Second
	}
	return otherwise
}
