//go:build !linux

package output

import "os"

// startWriteback does nothing: only Linux can start writing part of a file without waiting for it.
func startWriteback(*os.File, int64, int64) {}
