// Package seal lets a task process tell, without a message, that something which its node has sent
// along is still true.
//
// The two share a board of counters in memory. The node breaks the seals made with a counter by
// raising it, and must do so before anybody can learn of the change. A seal also breaks by itself
// at a deadline, since a node that is frozen or dead raises nothing.
package seal

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// slots is how many counters a board has. Those who must share one only break each other's seals.
const slots = 512

type counters = [slots]atomic.Uint64

// A Board is the counters of one node. It is mapped for as long as the process lives.
type Board struct {
	counters *counters
	file     *os.File // nil in a task process
	given    atomic.Uint32
}

// NewBoard returns a board whose seals this process can break.
func NewBoard() (*Board, error) {
	file, err := memoryFile()
	if err != nil {
		return nil, fmt.Errorf("make shared memory: %w", err)
	}
	b := &Board{file: file}
	if err = file.Truncate(int64(unsafe.Sizeof(*b.counters))); err == nil {
		b.counters, err = attach(file, unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make shared memory: %w", err), file.Close())
	}
	return b, nil
}

// File returns what another process needs for [OpenBoard]. It stays the board's.
func (b *Board) File() *os.File { return b.file }

// OpenBoard returns another process's board, to check seals against. It closes the file.
func OpenBoard(file *os.File) (*Board, error) {
	c, err := attach(file, unix.PROT_READ)
	return &Board{counters: c}, errors.Join(err, file.Close())
}

func attach(file *os.File, protection int) (*counters, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, int(unsafe.Sizeof(counters{})), protection, unix.MAP_SHARED)
	return (*counters)(unsafe.Pointer(unsafe.SliceData(memory))), err
}

// BreakAll breaks every seal made so far.
func (b *Board) BreakAll() {
	for i := range b.counters {
		b.counters[i].Add(1)
	}
}

// A Stamp makes the seals of one thing that changes.
type Stamp struct {
	board *Board
	slot  uint32
}

// NewStamp takes the board's next counter.
func (b *Board) NewStamp() Stamp { return Stamp{b, b.given.Add(1) % slots} }

// Break breaks the seals made so far.
func (s Stamp) Break() { s.board.counters[s.slot].Add(1) }

// Seal returns a seal that holds for so long at most. Nothing may change the thing meanwhile.
func (s Stamp) Seal(now time.Time, life time.Duration) Seal {
	return Seal{Slot: s.slot, Count: s.board.counters[s.slot].Load(), Made: now.UnixNano(), Life: life}
}

// A Seal stands for the state of a thing at one moment.
type Seal struct {
	Slot  uint32        `json:"s"`
	Count uint64        `json:"c"`
	Made  int64         `json:"m"` // Unix nanoseconds: processes have no other clock in common
	Life  time.Duration `json:"l"`
}

// Holds reports whether a seal is unbroken. None is once the clock has been set back past its making.
func (b *Board) Holds(s Seal) bool {
	age := time.Duration(time.Now().UnixNano() - s.Made)
	return 0 <= age && age < s.Life && b.counters[s.Slot%slots].Load() == s.Count
}
