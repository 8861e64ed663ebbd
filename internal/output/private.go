package output

import (
	"io"
	"io/fs"
)

// WritePrivateFile is [WriteFile] for a file that only its owner may read, whatever it replaces.
// The bytes are written as they are, whatever the extension.
func WritePrivateFile(path string, write func(io.Writer) error) error {
	t, err := locate(path)
	if err != nil {
		return err
	}
	if t.stream {
		return t.pour(write)
	}
	t.existing = private{}
	return t.replace(write)
}

// private stands in for the file that is replaced, of which a draft takes only the mode.
type private struct{ fs.FileInfo }

func (private) Mode() fs.FileMode { return 0o600 }
