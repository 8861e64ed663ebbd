package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
)

// rejects writes the bad records that a run has passed over.
type rejects struct{ printer }

func (r *rejects) declare(flags *pflag.FlagSet) {
	flags.StringVar(&r.file, "rejects", "", "`file` for the bad records that the run passes over; its extension picks the format")
}

// check refuses a file that could not be written, or that is also the output.
func (r *rejects) check(output string) error {
	switch {
	case r.file == "":
		return nil
	case r.file == "-" || !remote.IsPath(r.file):
		return usagef("--rejects takes a file")
	case filepath.Clean(r.file) == filepath.Clean(output):
		return usagef("--rejects and --output name the same file")
	}
	return r.printer.check()
}

// deliver writes the file if one was named, and never lets bad records pass without a word.
func (r *rejects) deliver(ctx context.Context, conn *remote.Conn, id string, bad protocol.Rejects) error {
	where := fmt.Sprintf("gridctl run wait %s --rejects FILE writes them", id)
	if r.file != "" {
		if err := r.data(conn.Store.Blocks(ctx, bad.Spans), false); err != nil {
			return err
		}
		where = "they are in " + r.file
	}
	if bad.Count > 0 {
		fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("passed over %s, and %s; the first is %s", count(bad.Count, "bad record"), where, bad.First)))
	}
	return nil
}
