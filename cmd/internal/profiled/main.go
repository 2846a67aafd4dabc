// Profiled is decant, but leaves a CPU profile of each run in the folder that
// PROFILE_FOLDER names. The benchmark's -profile measures it in decant's place.
package main

import (
	"log"
	"os"
	"runtime/pprof"
	_ "time/tzdata" // as in decant

	"github.com/decant/decant/cmd/internal/cli"
	"github.com/decant/decant/cmd/internal/heap"
)

func main() {
	profile, err := os.CreateTemp(os.Getenv("PROFILE_FOLDER"), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(profile)
	}
	if err != nil {
		log.Fatal(err)
	}
	heap.Limit()
	status := cli.Run(os.Args)
	pprof.StopCPUProfile()
	if err := profile.Close(); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}
