package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/version"
)

func versionCommand() *cobra.Command {
	var p printer
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print gridctl's version, commit, Go release and platform",
		Example: "  gridctl version\n  gridctl version --format json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if p.opts.Format != "" && p.opts.Format != output.Text {
				return printValue(&p, version.Running())
			}
			_, err := fmt.Println("gridctl version", versionLine())
			return err
		},
	}
	p.formatFlags(cmd.Flags())
	return cmd
}

func versionLine() string {
	b := version.Running()
	return fmt.Sprintf("%s (commit %.12s, %s, %s)", b.Version, b.Commit, b.Go, b.Platform)
}
