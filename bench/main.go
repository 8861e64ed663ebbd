// Bench times Grid through its command line and client, on default settings, and checks each answer.
//
//	go run ./bench [flags] [WORKLOAD...]
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"

	"github.com/grid/grid/internal/output"
	"github.com/grid/grid/internal/testbed"
)

// A workload sets itself up, and then takes its figures once for each of the lab's rounds.
type workload struct {
	name string
	run  func(context.Context, *lab) error
	long bool // runs only when named
}

var workloads = []workload{
	{name: "start", run: start},
	{name: "wordcount", run: wordCount},
	{name: "sort", run: sortLines},
	{name: "weather", run: weather},
	{name: "top", run: topWords},
	{name: "join", run: joinFiles},
	{name: "sorted", run: sortedValues},
	{name: "flow", run: flowSteps},
	{name: "dataset", run: datasetWordCount},
	{name: "jobs", run: emptyJobs},
	{name: "calls", run: calls},
	{name: "put", run: puts},
	{name: "load", run: bulkLoad},
	{name: "get", run: reads},
	{name: "scan", run: scan},
	{name: "sql", run: sqlQueries},
	{name: "sqljobs", run: sqlJobs},
	{name: "failover", run: failover},
	{name: "scale", run: scale, long: true},
	{name: "recovery", run: recovery, long: true},
	{name: "saturation", run: saturation, long: true},
	{name: "soak", run: soak, long: true},
	{name: "cron", run: schedules, long: true},
}

func main() {
	l := &lab{}
	flag.IntVar(&l.rounds, "rounds", 5, "timed rounds of each workload")
	flag.Float64Var(&l.scale, "scale", 1, "multiplies the size of each workload")
	flag.StringVar(&l.data, "data", "bench/data", "folder in which generated inputs are kept")
	format := flag.String("format", "table", "table, json or csv")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, l, flag.Args(), *format)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, l *lab, names []string, formatName string) error {
	format, err := output.ParseFormat(formatName)
	if err != nil {
		return err
	}
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if l.temp, err = os.MkdirTemp("", "grid-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(l.temp) //nolint:errcheck // temporary
	if l.bin, err = testbed.Build(l.temp, nil, "bench/plugin", "examples/wordcount", "examples/sort", "examples/weather", "examples/topwords", "examples/join"); err != nil {
		return err
	}
	for _, w := range chosen {
		fmt.Fprintln(os.Stderr, w.name)
		if err := w.run(ctx, l); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return output.Write(os.Stdout, output.Of(summarize(l.figures)), output.Options{Format: format})
}

func choose(names []string) (chosen []workload, err error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return w.long }), nil
	}
	for _, name := range names {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no workload %q; see docs/performance.md", name)
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}

type summary struct {
	Figure string  `json:"figure"`
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Unit   string  `json:"unit"`
}

func summarize(figures []*figure) (rows []summary) {
	for _, f := range figures {
		values := slices.Sorted(slices.Values(f.values))
		at := func(i int) float64 { return math.Round(values[i]*100) / 100 }
		rows = append(rows, summary{f.name, at(len(values) / 2), at(0), at(len(values) - 1), f.unit})
	}
	return rows
}
