package rest

import (
	"errors"
	"net/http"
	"time"

	"github.com/decant/decant/internal/web"
)

// transmit hands a finished request to the network, or to the stage in its place.
func (c *call) transmit(req *http.Request, network http.RoundTripper) (*http.Response, error) {
	if c.stage == nil {
		return network.RoundTrip(req)
	}
	return c.stage.RoundTrip(req, c.exchange != nil, network)
}

// stagedToken is empty unless the stage has one for req.
func (c *Client) stagedToken(req web.Request) string {
	if c.stage == nil {
		return ""
	}
	return c.stage.Token(req)
}

// realWait is how long a wait takes, which is no time when no server is there to wait for.
func (c *Client) realWait(wait time.Duration) time.Duration {
	if c.stage != nil && c.stage.IsOffline() {
		return 0
	}
	return wait
}

func isFromStage(err error) bool { return errors.As(err, new(*web.StageError)) }
