package store

import (
	"encoding/base64"
	"fmt"
	"unicode/utf8"
)

const maxName = 255

// CheckName says whether text can name a dataset or a plugin.
func CheckName(name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) {
		return fmt.Errorf("%.40q cannot be a name; use 1 to %d bytes of text", name, maxName)
	}
	return nil
}

// nameKey returns the key for a user's name, which may hold dots, wildcards or anything else.
func nameKey(prefix, name string) (string, error) {
	return prefix + base64.RawURLEncoding.EncodeToString([]byte(name)), CheckName(name)
}
