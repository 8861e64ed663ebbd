package timekeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/cron"
	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
)

// admit refuses a command, with its templates expanded, whose files are not in the allowed folders.
func (k *Timekeeper) admit(c cron.Command) (err error) {
	for _, source := range c.Inputs {
		if remote.IsPath(source) {
			err = cmp.Or(err, k.Folders.CheckPattern(source))
		}
	}
	if remote.IsPath(c.Output) {
		err = cmp.Or(err, k.Folders.Check(c.Output))
	}
	return err
}

// checkPaths serves [protocol.CheckPaths]. What does not depend on the time must exist.
func (k *Timekeeper) checkPaths(_ context.Context, paths protocol.Paths) (struct{}, error) {
	next, err := cron.Command{Inputs: paths.Inputs, Output: paths.Output}.At(paths.At)
	if err := cmp.Or(err, k.admit(next)); err != nil {
		return struct{}{}, err
	}
	for _, source := range paths.Inputs {
		if !slices.Contains(paths.Pending, source) {
			err = cmp.Or(err, checkReadable(source))
		}
	}
	if paths.Output != "" {
		err = cmp.Or(err, checkWritable(paths.Output))
	}
	return struct{}{}, err
}

// constant returns a path without templates, or else the folder that all its expansions are in.
func constant(path string) (_ string, whole bool) {
	if path, whole = cron.Constant(path); !whole {
		path, _ = filepath.Split(path)
	}
	return path, whole
}

func checkReadable(source string) error {
	path, _ := constant(source)
	path, _ = allowed.Base(path)
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %s: %w; check the path", path, failure.Err)
	}
	return file.Close()
}

func checkWritable(sink string) error {
	path, whole := constant(sink)
	if !whole {
		path += "…"
	}
	return output.CheckFile(path)
}
