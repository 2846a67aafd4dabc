package main

import (
	"errors"
	"os/exec"
	"regexp"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

func (s *story) decant(ts *testscript.TestScript, neg bool, args []string) {
	want := 0
	if neg {
		want = 1 // a panic, which exits with 2, is not a refusal
	}
	s.run(ts, want, args)
}

func (s *story) exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 {
		ts.Fatalf("usage: exits CODE ARGS")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	s.run(ts, want, args[1:])
}

func (s *story) run(ts *testscript.TestScript, want int, args []string) {
	err := ts.Exec("decant", args...)
	s.outputs = append(s.outputs, ts.ReadFile("stdout")+ts.ReadFile("stderr"))
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("decant exited with %d, want %d", got, want)
	}
}

func (s *story) output(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) != 1 || len(s.outputs) == 0 {
		ts.Fatalf("usage, after decant: output REGEXP")
	}
	found, err := regexp.MatchString("(?m)"+args[0], s.outputs[len(s.outputs)-1])
	ts.Check(err)
	if found == neg {
		ts.Fatalf("output matches %#q: %t, want %t", args[0], found, !neg)
	}
}
