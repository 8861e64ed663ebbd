package output

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback asks the kernel to begin sending part of f to the disk, and does not wait.
// It is only a hint: the fsync that follows reports any failure.
func startWriteback(f *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
