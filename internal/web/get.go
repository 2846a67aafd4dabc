package web

import (
	"context"
	"net/http"
)

// Getter sends GETs for a source that speaks a protocol of its own over HTTP. Each is
// signed, limited, timed, retried and masked like a request of a source "http".
//
// read takes a successful response, and is called again if the body breaks off and a retry is
// left. Every attempt sends header as it is then, so read may change it to ask only for the rest.
type Getter func(ctx context.Context, url string, header http.Header, read func(*http.Response) error) error

// Refusal is a Getter's error for an unsuccessful status.
type Refusal struct {
	Cause  error // describes the request and the response, without secrets
	Status int
	Header http.Header
	Body   []byte // its start, without secrets
}

func (r *Refusal) Error() string { return r.Cause.Error() }
func (r *Refusal) Unwrap() error { return r.Cause }
