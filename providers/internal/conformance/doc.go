// Package conformance is the suite that every database provider passes whole.
// Its tests write through a provider and read back through the bare driver.
package conformance
