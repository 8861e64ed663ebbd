package main

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"

	"github.com/grid/grid/internal/testbed"
)

// coldStart times the first command on a home folder that has many records and no node running.
func coldStart(ctx context.Context, l *lab) error {
	n := l.scaled(2_000_000)
	records, recordsErr := l.sample("sales", n, salesCSV)
	text, textErr := l.fewWords()
	if err := errors.Join(recordsErr, textErr); err != nil {
		return err
	}
	return l.withEmptyHome(func(home string, command func(...string) *exec.Cmd) error {
		first := func(name string, work func() error) error {
			if err := stopBackground(home); err != nil {
				return err
			}
			return l.elapsed("cold start, "+name, work)
		}
		prints := func(want string, args ...string) func() error {
			return func() error {
				out, err := testbed.Output(command(args...))
				return expect(strings.Contains(out, want), true, err)
			}
		}
		load := prints(strconv.Itoa(n), "cache", "load", "sales", records.path, "--input-format", "csv", "--key", "id")
		if err := l.rate("load on one node", n, load); err != nil {
			return err
		}
		return l.repeat(ctx, func() error {
			return errors.Join(
				first("word count", func() error { _, err := l.submit(command, "wordcount", text.path, text); return err }),
				first("get", prints(`"product-7"`, "cache", "get", "sales", "7")),
				first("count with SQL", prints(strconv.Itoa(n), "sql", "SELECT count(*) FROM sales")),
			)
		})
	})
}
