// Package propertytest makes a package's rapid properties draw the same cases on every run.
package propertytest

import (
	"errors"
	"flag"
	"strconv"
	"testing"
)

// Main is the body of a TestMain. Flags such as -rapid.seed=0 -rapid.checks=100000 override it.
func Main(m *testing.M, checks int) {
	err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", strconv.Itoa(checks)), flag.Set("rapid.nofailfile", "true"))
	if err != nil {
		panic(err)
	}
	m.Run()
}
