package table

import (
	"strings"
	"unicode/utf8"
)

// maxName is the size in bytes of the longest name of a field that gets a column.
const maxName = 1 << 10

// Nameable reports whether a field of this name can have a column.
func Nameable(name string) bool { return identifier(name) && !reserved(name) }

func identifier(name string) bool {
	return name != "" && len(name) <= maxName && utf8.ValidString(name) && !strings.Contains(name, "\x00")
}

func reserved(name string) bool {
	if !strings.HasPrefix(name, "_") {
		return false
	}
	_, ok := hiddenRoles[fold(name)]
	return ok
}

type spelling interface{ string | []byte }

// sameName compares as DuckDB does, which ignores the case of ASCII letters only.
func sameName[A, B spelling](a A, b B) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if lower(a[i]) != lower(b[i]) {
			return false
		}
	}
	return true
}

// fold returns the one spelling of all names that are the same.
func fold(name string) string { return string(appendFolded(make([]byte, 0, 32), name)) }

func appendFolded[S spelling](dst []byte, name S) []byte {
	for i := range len(name) {
		dst = append(dst, lower(name[i]))
	}
	return dst
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
