package shuffle

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// preferHugePages asks for b to be backed by huge pages. Tables and slabs are
// read at random, so with small pages most reads would also miss the TLB.
func preferHugePages(b []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % hugePage)
	if size := (len(b) - skip) &^ (hugePage - 1); size > 0 {
		_ = syscall.Madvise(b[skip:skip+size], syscall.MADV_HUGEPAGE) // only advice
	}
}
