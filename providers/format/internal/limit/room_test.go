package limit

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestTheRoomIsNeverOverfilled(t *testing.T) {
	var held, turns atomic.Int64
	var workers sync.WaitGroup
	for worker := range 8 {
		bytes, loaded := int64(RoomBytes/(1+worker%3)), false
		place := NewPlace(bytes, func() { held.Add(-bytes); loaded = false })
		takeTurn := func(turn *Turn) {
			turn.Take()
			defer turn.End()
			if turns.Add(1) > 1 {
				t.Error("two have the turn")
			}
			runtime.Gosched()
			turns.Add(-1)
		}
		workers.Go(func() {
			for range 5 {
				place.Enter()
				if !loaded && held.Add(bytes) > RoomBytes {
					t.Error("more is held than there is room for")
				}
				loaded = true
				takeTurn(&Turn{})
				place.Leave()
				takeTurn(&Turn{Streamed: true})
			}
		})
	}
	workers.Wait()
}
