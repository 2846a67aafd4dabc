package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The kinds of fault.
const (
	serverError   = "500"
	cutBody       = "cut body"
	expiredToken  = "expired token"
	failingHook   = "failing post_sql"
	failingCursor = "failing checkpoint"
	kill          = "kill"
	deletedState  = "deleted state"
	staleState    = "stale state"
)

// api serves the model. While it is unsteady, it changes and fails between requests.
type api struct {
	mu sync.Mutex
	model
	unsteady bool
	token    int
	faults   map[string]int
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	status, body, sent := a.answer(w.Header(), r)
	a.mu.Unlock()
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body[:sent]) // the client may have been killed
}

func (a *api) answer(header http.Header, r *http.Request) (status int, body []byte, sent int) {
	if r.URL.Path == "/token" {
		header.Set("Content-Type", "application/json")
		body = fmt.Appendf(nil, `{"access_token": "made-up-token-%d", "token_type": "Bearer"}`, a.token)
		return http.StatusOK, body, len(body)
	}
	fault := ""
	if a.unsteady {
		if a.random.IntN(3) == 0 {
			a.change()
		}
		if kinds := []string{serverError, cutBody, expiredToken}; a.random.IntN(8) == 0 {
			fault = kinds[a.random.IntN(len(kinds))]
			a.faults[fault]++
		}
	}
	if fault == expiredToken {
		a.token++
	}
	switch {
	case r.Header.Get("Authorization") != fmt.Sprintf("Bearer made-up-token-%d", a.token):
		return http.StatusUnauthorized, nil, 0
	case fault == serverError:
		return http.StatusInternalServerError, nil, 0
	}
	if body = a.page(header, r); fault == cutBody {
		body = append(body, '\n')
		return http.StatusOK, body, a.random.IntN(len(body))
	}
	// Few runs outlive a retry by chance, so the first is sure to have one, with rows already in the database.
	if r.URL.Path == "/stock" && a.faults[cutBody] == 0 {
		a.faults[cutBody]++
		return http.StatusOK, body, len(body) * 9 / 10
	}
	return http.StatusOK, body, len(body)
}

func (a *api) page(header http.Header, r *http.Request) []byte {
	const pageSize = 4
	// An absent parameter reads as the start.
	since, _ := time.Parse(time.RFC3339Nano, r.FormValue("changed_after"))
	after, _ := strconv.ParseInt(r.FormValue("after"), 10, 64)
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	var body bytes.Buffer
	switch r.URL.Path {
	case "/events":
		first := max(after+1, firstID)
		end := min(first+pageSize, firstID+int64(a.events))
		for id := first; id < end; id++ {
			fmt.Fprintf(&body, "{\"id\": %d}\n", id)
		}
		if end < firstID+int64(a.events) {
			header.Set("Link", fmt.Sprintf(`</events?after=%d>; rel="next"`, end-1))
		}
	case "/stock":
		for shelf := range stockRows {
			fmt.Fprintf(&body, `,{"edition": %d, "shelf": %d, "label": %q}`, a.stockEdition, shelf, strings.Repeat("x", 1500))
		}
		return fmt.Appendf(nil, "[%s]", body.Bytes()[1:])
	case "/visits":
		from, _ := time.Parse(time.RFC3339, r.FormValue("from"))
		fmt.Fprint(&body, asJSON(slices.DeleteFunc(slices.Clone(a.visits), func(v *record) bool { return v.ChangedAt.Before(from) })))
	case "/tickets":
		changed := slices.DeleteFunc(slices.Clone(a.tickets), func(t *record) bool { return !t.ChangedAt.After(since) })
		slices.SortFunc(changed, func(x, y *record) int { return x.ChangedAt.Compare(y.ChangedAt) })
		fmt.Fprint(&body, asJSON(changed[min(offset, len(changed)):min(offset+pageSize, len(changed))]))
		if a.unsteady && len(changed) > offset+pageSize && a.random.IntN(3) == 0 {
			a.touch(changed[0]) // which moves the next page's first record onto this one
		}
	default:
		changed := slices.DeleteFunc(slices.Clone(a.orders), func(o *record) bool {
			return r.URL.Path != "/companies/"+o.company+"/orders" || !o.ChangedAt.After(since) || o.ID <= after
		})
		next := "null"
		if len(changed) > pageSize {
			changed = changed[:pageSize]
			next = fmt.Sprint(changed[pageSize-1].ID)
		}
		fmt.Fprintf(&body, `{"data": %s, "next": %s}`, asJSON(changed), next)
	}
	return body.Bytes()
}

func asJSON(records []*record) string {
	text, _ := json.Marshal(append([]*record{}, records...)) // plain fields always marshal
	return string(text)
}
