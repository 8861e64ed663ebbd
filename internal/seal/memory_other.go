//go:build !linux

package seal

import "os"

func memoryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "grid-seals")
	if err == nil {
		_ = os.Remove(file.Name()) // at worst a small file stays
	}
	return file, err
}
