package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/cronfile"
	"github.com/grid/grid/internal/crontab"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/yamlfile"
)

// argumentFields are those of a schedule in a file that cron add takes as arguments.
var argumentFields = []string{"name", "spec", "plugin", "task"}

func (g *globals) cronApplyCommand() *cobra.Command {
	var p printer
	var decl crontab.Declaration
	cmd := &cobra.Command{
		Use:   "apply FILE",
		Short: "Make the schedules as a YAML file declares them",
		Long: `Make the schedules as a YAML file declares them. Nothing changes unless all pass their checks.

A schedule's fields are name, spec, plugin, task and the flags of cron add. Paths start from the file's folder.

  schedules:
    - name: nightly
      spec: "30 2 * * *"
      tz: Europe/Berlin
      plugin: ./rollup
      input: cache:orders
      output: cache:revenue`,
		Example: "  gridctl cron apply schedules.yaml --prune --dry-run",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, args []string) error { return readDeclaration(cmd.Context(), args[0], &decl) },
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error {
			table := crontab.Table{Conn: conn}
			changes, err := table.Apply(ctx, decl)
			if err != nil {
				return err
			}
			defer warnUnlessFiring(table)
			return list(&p, changes, func(c crontab.Change) crontab.Change { return c })
		}),
	}
	cmd.Flags().BoolVar(&decl.Prune, "prune", false, "remove every schedule that the file does not declare")
	cmd.Flags().BoolVar(&decl.DryRun, "dry-run", false, "check the file and print what would be done")
	p.formatFlags(cmd.Flags())
	return cmd
}

func readDeclaration(ctx context.Context, path string, decl *crontab.Declaration) error {
	text, err := readText(ctx, path)
	if err != nil {
		return err
	}
	decl.Dir = filepath.Dir(path)
	entries, err := cronfile.Parse(text + "\n") // the last newline may be part of a value
	for i := 0; i < len(entries) && err == nil; i++ {
		err = declare(ctx, entries[i], decl)
	}
	return yamlfile.Locate(path, err)
}

// declare adds an entry of the file, by giving its fields to the flags of cron add.
func declare(ctx context.Context, entry cronfile.Entry, decl *crontab.Declaration) error {
	var o scheduleOptions
	flags, args := pflag.NewFlagSet("", pflag.ContinueOnError), make([]string, len(argumentFields))
	o.declare(flags)
	for i, name := range argumentFields {
		flags.StringVar(&args[i], name, "", "")
	}
	for _, field := range entry.Fields {
		if err := setField(flags, field); err != nil {
			return &yamlfile.Error{Line: field.Line, Err: err}
		}
	}
	required := args[:3]
	if o.definition.SQL != "" {
		required = args[:2]
	}
	if i := slices.Index(required, ""); i >= 0 {
		return &yamlfile.Error{Line: entry.Line, Err: fmt.Errorf("the schedule has no %s", argumentFields[i])}
	}
	if o.argFile != "" && !filepath.IsAbs(o.argFile) {
		o.argFile = filepath.Join(decl.Dir, o.argFile)
	}
	d, err := o.parse(ctx, args)
	if err != nil {
		return &yamlfile.Error{Line: entry.Line, Err: fmt.Errorf("schedule %.60q: %w", d.Name, err)}
	}
	if decl.Schedules = append(decl.Schedules, d); flags.Changed("paused") && !d.Paused {
		decl.Resumed = append(decl.Resumed, d.Name)
	}
	return nil
}

func setField(flags *pflag.FlagSet, field yamlfile.Field) error {
	flag := flags.Lookup(field.Key)
	if flag == nil {
		return fmt.Errorf("unknown field %.40q; a schedule has name, spec, plugin, task and the flags of gridctl cron add", field.Key)
	}
	values, err := fieldValues(field)
	if err == nil {
		err = setFlag(flag, values)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field.Key, err)
	}
	return nil
}

func fieldValues(field yamlfile.Field) ([]string, error) {
	single := field.Text
	switch field.Key {
	case "env", "label":
		return field.Pairs()
	case "input", "left", "right", "key":
		return field.List()
	case "arg":
		single = field.JSON
	}
	text, err := single()
	return []string{text}, err
}
