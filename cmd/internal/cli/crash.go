package cli

import "runtime/debug"

// abortOnCrash covers what guard cannot: a panic on another goroutine, and a
// fatal error such as running out of memory. The runtime would exit with 2,
// which means "changes"; now it aborts the process instead.
func abortOnCrash() {
	forbidCoreDump()
	debug.SetTraceback("crash")
}
