package main

import (
	"net/http/httptest"
	"strings"
	"testing"
)

// The stories prove what decant sends only if their API refuses anything else.
func TestScriptedAPIRefusesWrongRequests(t *testing.T) {
	routes, err := parseScript("> POST /orders?page=1&since=*\n> X-Key: k\n> body {\"id\": 9007199254740993}\n< 200 once\n")
	if err != nil {
		t.Fatal(err)
	}
	fits := func(description string) bool {
		parts := strings.Split(description, " ")
		request := httptest.NewRequest(parts[0], parts[1], nil)
		request.Header.Set("X-Key", parts[2])
		request.Header.Set("Content-Type", "application/json")
		return routes[0].matches(request, parts[3])
	}
	const right = `POST /orders?since=x&page=1 k {"id":9007199254740993}`
	if !fits(right) {
		t.Errorf("refused %s", right)
	}
	for _, mistake := range [][2]string{
		{"POST", "GET"}, {"/orders", "/orders/"}, {"page=1", "page=2"}, {"page=1", "page=1&page=1"},
		{"page=1", "page=1&x=1"}, {"since=x&", ""}, {"since=x", "since="}, {" k ", " other "}, {"993", "992"},
	} {
		if wrong := strings.Replace(right, mistake[0], mistake[1], 1); fits(wrong) {
			t.Errorf("accepted %s", wrong)
		}
	}
	if routes[0].next() == nil || routes[0].next() != nil {
		t.Error("a reply marked once was not given exactly once")
	}
}
