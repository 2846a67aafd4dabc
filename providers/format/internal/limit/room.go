package limit

import (
	"runtime/debug"
	"slices"
	"sync"
)

// Limits on one document would not bound a process that reads many at once.
// So large documents share a room, and large records take turns.

// RoomBytes is the memory that large documents take together. One that needs
// more has the room to itself.
const RoomBytes = 256 << 20

var (
	roomLock    sync.Mutex // guards what follows, and every Place
	roomChanged = sync.NewCond(&roomLock)
	roomUsed    int64
	occupants   []*Place
)

// Place is the memory of something that can be dropped while nobody uses it.
type Place struct {
	bytes int64
	drop  func()
	users int
}

// NewPlace takes no room until it is entered.
func NewPlace(bytes int64, drop func()) *Place {
	return &Place{bytes: min(bytes, RoomBytes), drop: drop}
}

// Enter waits until there is room for p, which it keeps until Leave. Nobody may
// enter one place while in another.
func (p *Place) Enter() {
	const worthCollecting = 32 << 20
	// Otherwise what was dropped would still be there beside what comes next.
	if p.admit() >= worthCollecting {
		debug.FreeOSMemory()
	}
}

// admit returns how many bytes of the room p has newly taken.
func (p *Place) admit() (taken int64) {
	roomLock.Lock()
	defer roomLock.Unlock()
	for !slices.Contains(occupants, p) {
		if makeRoom(p.bytes) {
			occupants, taken = append(occupants, p), p.bytes
		} else {
			roomChanged.Wait()
		}
	}
	roomUsed += taken
	p.users++
	return taken
}

// makeRoom reports whether there are bytes to spare. It drops idle occupants,
// oldest first, to half the room: a full one keeps the garbage collector busy.
func makeRoom(bytes int64) bool {
	for roomUsed+bytes > RoomBytes/2 {
		idle := slices.IndexFunc(occupants, func(p *Place) bool { return p.users == 0 })
		if idle < 0 {
			return roomUsed+bytes <= RoomBytes
		}
		occupants[idle].drop()
		roomUsed -= occupants[idle].bytes
		occupants = slices.Delete(occupants, idle, idle+1)
	}
	return true
}

// Shrink corrects an estimate that was too high. It is for whoever has entered p.
func (p *Place) Shrink(bytes int64) {
	roomLock.Lock()
	defer roomLock.Unlock()
	if bytes < p.bytes {
		roomUsed -= p.bytes - bytes
		p.bytes = bytes
		roomChanged.Broadcast()
	}
}

// Leave ends one Enter. What p holds stays until its room is needed.
func (p *Place) Leave() {
	roomLock.Lock()
	defer roomLock.Unlock()
	p.users--
	roomChanged.Broadcast()
}

var turnLock sync.Mutex

// Turn is one reading's right to hold a large record. Parsers keep the buffers
// that they have grown, so it lasts to the end of the document.
type Turn struct {
	// Streamed says that the reading is in no Place, and so takes the whole room.
	Streamed bool

	taken   bool
	place   *Place
	arrived int
}

// Arrive is told of the bytes that the reading has taken from a stream.
func (t *Turn) Arrive(bytes int) {
	if t != nil {
		t.arrived += bytes
	}
}

// Arrived returns how many those are since it was last asked.
func (t *Turn) Arrived() (bytes int) {
	bytes, t.arrived = t.arrived, 0
	return bytes
}

// Take waits for the turn, unless it has it already. A nil Turn never waits.
func (t *Turn) Take() {
	if t == nil || t.taken {
		return
	}
	if t.Streamed {
		t.place = NewPlace(RoomBytes, func() {})
		t.place.Enter()
	}
	turnLock.Lock()
	t.taken = true
}

// End gives the turn up, if it was taken.
func (t *Turn) End() {
	if !t.taken {
		return
	}
	t.taken = false
	turnLock.Unlock()
	if t.Streamed {
		t.place.Leave()
	}
}
