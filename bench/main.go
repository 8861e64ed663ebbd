// Bench times Grid on its default settings, alone or side by side with Apache Ignite, Hazelcast and
// Spark, and checks each answer. docs/benchmark.md describes the method.
//
//	go run ./bench [flags] [WORKLOAD...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/grid/grid/bench/results"
	"github.com/grid/grid/internal/output"
)

type options struct {
	peers, from   string
	format, chart string
}

func main() {
	var l lab
	var o options
	flag.StringVar(&o.peers, "peers", "", "peers to compare with, between commas: ignite, ignite-h2, hazelcast, spark")
	flag.IntVar(&l.rounds, "rounds", 5, "timed rounds of each workload")
	flag.Float64Var(&l.scale, "scale", 1, "multiplies the size of each workload")
	flag.DurationVar(&l.span, "span", time.Second, "length of a round of calls")
	flag.DurationVar(&l.warm, "warm", 40*time.Second, "time after which no further round of a warm-up begins")
	flag.StringVar(&l.data, "data", "bench/data", "folder for generated inputs, results and the peers' logs")
	flag.StringVar(&l.out, "out", "", "JSON `file` that gets the results as they come (default: a new one in the data folder)")
	flag.StringVar(&o.from, "from", "", "measure nothing, and report these saved `files`, between commas")
	flag.StringVar(&o.format, "format", "table", "table or json")
	flag.StringVar(&o.chart, "chart", "", "SVG `file` to draw the ratios in")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, &l, o, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, l *lab, o options, names []string) error {
	if err := among("format", []string{o.format}, []string{"table", "json"}); err != nil {
		return err
	}
	if o.from != "" {
		saved, err := results.Read(list(o.from)...)
		if err != nil {
			return err
		}
		return o.report(saved)
	}
	p, err := choose(names, list(o.peers))
	if err != nil {
		return err
	}
	if err := l.run(ctx, p); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The results are in", l.out)
	return errors.Join(o.report(l.results), l.failures, context.Cause(ctx))
}

func (o options) report(r *results.Results) error {
	write := r.WriteTable
	if o.format == "json" {
		write = r.WriteJSON
	}
	if err := write(os.Stdout); err != nil || o.chart == "" {
		return err
	}
	return output.WriteFile(o.chart, r.WriteChart)
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}
