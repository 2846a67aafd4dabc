package testrun

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/web"
)

// The limits of a recording, which is to be read and kept in git.
const (
	largestBody     = 4 << 20
	largestTape     = 16 << 20
	mostExchanges   = 200
	adviceOnTooMuch = "Ask for smaller pages while you record, or record fewer sources with -target"
)

var errTooLarge = &web.StageError{Reason: fmt.Sprintf("a recording takes no response of more than %s, unpacked. %s", humanize.IBytes(largestBody), adviceOnTooMuch)}

// exchange is a request and its answer, with their secrets.
type exchange struct {
	request
	forToken bool
	status   int
	headers  http.Header
	answer   []byte
}

func (e exchange) isChallengeTo(next request) bool {
	return e.url == next.url && auth.IsChallenge(e.status, e.headers) && auth.Advice(e.headers, next.header) == ""
}

// tape is the web.Stage that sends each request, and keeps it with its answer.
type tape struct {
	mu        sync.Mutex
	exchanges []exchange
	size      int
}

func (*tape) IsOffline() bool          { return false }
func (*tape) Token(web.Request) string { return "" }

func (t *tape) RoundTrip(req *http.Request, forToken bool, next http.RoundTripper) (*http.Response, error) {
	// A token request is never refused: it may have spent a single-use refresh token.
	if !forToken && t.isFull() {
		return nil, &web.StageError{Reason: fmt.Sprintf("a recording takes at most %d responses and %s. %s", mostExchanges, humanize.IBytes(largestTape), adviceOnTooMuch)}
	}
	sent, err := readRequest(req)
	if err != nil {
		return nil, err
	}
	response, err := next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := readBounded(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))

	t.mu.Lock()
	defer t.mu.Unlock()
	if last := len(t.exchanges) - 1; last >= 0 && t.exchanges[last].isChallengeTo(sent) {
		t.exchanges = t.exchanges[:last] // a test answers at once, without the handshake
	}
	t.exchanges = append(t.exchanges, exchange{sent, forToken, response.StatusCode, response.Header.Clone(), body})
	t.size += len(body) + len(sent.body)
	return response, nil
}

func (t *tape) isFull() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.exchanges) >= mostExchanges || t.size >= largestTape
}

func readBounded(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, largestBody+1))
	if len(content) > largestBody {
		return nil, errTooLarge
	}
	return content, err
}
