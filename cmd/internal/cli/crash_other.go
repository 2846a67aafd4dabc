//go:build !unix

package cli

func forbidCoreDump() {}

func runInChild([]string) (code int, ran bool) { return 0, false }
