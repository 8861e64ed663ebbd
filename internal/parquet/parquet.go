// Package parquet converts between Parquet files and msgpack rows. It runs in the client, and a
// task must not link it.
//
// A [Reader] holds one page and one dictionary of each column, and a [Writer] one compressed row
// group. A value arrives exactly, or there is an error that names its column.
//
// The file format is parquet-go's work. This package maps schemas, levels and logical types to
// rows and back, and turns that library's errors and panics on a damaged file into one message.
package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

// HeadSize is how much of a file [Starts] needs.
const HeadSize = 8

// Starts reports whether head is the start of a Parquet file. The magic number alone would also
// match text such as PARENT_ID, so a control character must follow it, as one does in any such file.
func Starts(head []byte) bool {
	if len(head) < HeadSize || string(head[:4]) != magic && string(head[:4]) != encryptedMagic {
		return false
	}
	return bytes.ContainsFunc(head[4:HeadSize], func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' })
}

var errLevels = damaged("its nesting does not fit the schema or the other columns")

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: %s; copy or export it again", fmt.Sprintf(format, args...))
}

// unreadable blames an error from the library on the file, unless it is the disk's.
func unreadable(err error) error {
	if disk, ok := errors.AsType[*fs.PathError](err); ok {
		return disk
	}
	return damaged("%v", err)
}

// recoverDamage must be deferred wherever the library decodes, since it trusts what a file says.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}

func unsupported(what string) error {
	return fmt.Errorf("%s is not supported; export the file with the column converted or left out", what)
}

// inColumn names the column of an error. It returns nil for nil.
func inColumn(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %q: %w", path, err)
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
