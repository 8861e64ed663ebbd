// Package tempfile makes temporary files that not even a killed process leaves behind.
package tempfile

import (
	"errors"
	"os"
)

// Unnamed returns a file whose name is removed already, so that closing it frees its space.
// The arguments are those of [os.CreateTemp].
func Unnamed(dir, pattern string) (*os.File, error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
