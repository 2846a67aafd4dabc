package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// route is one request of an API script, with its replies.
type route struct {
	method, path string
	query        url.Values
	headers      http.Header
	body         string
	contains     []string
	replies      []*reply
	served       int
}

type reply struct {
	status     int
	headers    http.Header
	lines      []string
	file       string
	delay      time.Duration
	cut        int // negative: the whole body
	gzip, once bool
}

var (
	requestLine = regexp.MustCompile(`^> ([A-Z]+|\*) (/.*|\*)$`)
	statusLine  = regexp.MustCompile(`^< (\d{3})( .*)?$`)
	headerLine  = regexp.MustCompile(`^[<>] ([\w-]+): ?(.*)$`)
)

// parseScript reads the format that story_test.go describes.
func parseScript(script string) ([]*route, error) {
	var routes []*route
	for i, line := range strings.Split(script, "\n") {
		line = strings.TrimSuffix(line, "\r")
		var err error
		switch match := requestLine.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "# "):
		case match != nil:
			added := &route{method: match[1], headers: http.Header{}}
			var query string
			added.path, query, _ = strings.Cut(match[2], "?")
			added.query, err = url.ParseQuery(query)
			routes = append(routes, added)
		case len(routes) > 0:
			err = routes[len(routes)-1].addLine(line)
		case line != "":
			err = fmt.Errorf("want a request such as %q", "> GET /orders")
		}
		if err != nil {
			return nil, fmt.Errorf("line %d, %q: %w", i+1, line, err)
		}
	}
	for _, r := range routes {
		if len(r.replies) == 0 {
			return nil, fmt.Errorf("%s %s has no reply", r.method, r.path)
		}
	}
	return routes, nil
}

func (r *route) addLine(line string) error {
	if status := statusLine.FindStringSubmatch(line); status != nil {
		added, err := parseStatus(status[1], strings.Fields(status[2]))
		r.replies = append(r.replies, added)
		return err
	}
	header := headerLine.FindStringSubmatch(line)
	if len(r.replies) > 0 {
		last := r.replies[len(r.replies)-1]
		if header != nil {
			last.headers.Add(header[1], header[2])
		} else {
			last.lines = append(last.lines, line)
		}
		return nil
	}
	if body, ok := strings.CutPrefix(line, "> body "); ok {
		r.body = body
	} else if text, ok := strings.CutPrefix(line, "> contains "); ok {
		r.contains = append(r.contains, text)
	} else if header != nil {
		r.headers.Add(header[1], header[2])
	} else {
		return fmt.Errorf("want a header, body, contains, or a status such as %q", "< 200")
	}
	return nil
}

func parseStatus(status string, options []string) (*reply, error) {
	r := &reply{headers: http.Header{}, cut: -1}
	var err error
	r.status, err = strconv.Atoi(status)
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "delay":
			r.delay, err = time.ParseDuration(value)
		case "cut":
			r.cut, err = strconv.Atoi(value)
		case "file":
			r.file = value
		case "gzip":
			r.gzip = true
		case "once":
			r.once = true
		default:
			err = fmt.Errorf("unknown option %q", option)
		}
		if err != nil {
			break
		}
	}
	return r, err
}

// next returns the route's next reply, or nil when it is used up.
func (r *route) next() *reply {
	last := r.replies[len(r.replies)-1]
	r.served++
	switch {
	case r.served <= len(r.replies):
		return r.replies[r.served-1]
	case last.once:
		return nil
	}
	return last
}

func (r *route) matches(request *http.Request, body string) bool {
	if r.method != "*" && r.method != request.Method {
		return false
	}
	if r.path != "*" {
		if ok, _ := path.Match(r.path, request.URL.EscapedPath()); !ok || !sameParams(r.query, request.URL.Query()) {
			return false
		}
	}
	for name, want := range r.headers {
		if !sameValue(want[0], request.Header.Get(name)) {
			return false
		}
	}
	if slices.ContainsFunc(r.contains, func(text string) bool { return !strings.Contains(body, text) }) {
		return false
	}
	return r.body == "" || sameBody(r.body, body, request.Header.Get("Content-Type"))
}

func sameValue(want, got string) bool { return want == got || want == "*" && got != "" }

func sameParams(want, got url.Values) bool {
	for name, values := range want {
		if name != "*" && !slices.EqualFunc(values, got[name], sameValue) {
			return false
		}
	}
	return want.Has("*") || len(want) == len(got)
}

func sameBody(want, got, contentType string) bool {
	switch {
	case strings.Contains(contentType, "json"):
		wanted, ok := decodeJSON(want)
		sent, _ := decodeJSON(got)
		return ok && reflect.DeepEqual(wanted, sent)
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		wanted, err := url.ParseQuery(want)
		sent, _ := url.ParseQuery(got)
		return err == nil && sameParams(wanted, sent)
	}
	return want == strings.TrimSpace(got)
}

func decodeJSON(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil
}
