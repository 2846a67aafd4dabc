package load

import (
	"fmt"
	"runtime/debug"
)

// CatchPanic, when deferred, turns a panic into *err. Left to the runtime it
// would be printed with its secrets, and the state would not be saved.
func CatchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("decant has a bug, please report it: %v\n%s", cause, debug.Stack())
	}
}
