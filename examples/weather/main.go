// Weather gives the minimum, mean and maximum temperature of each station, from lines such as
// "Hamburg;12.3". The mean is rounded half up to one decimal.
//
//	gridctl submit ./examples/weather --input measurements.txt --format table
package main

import (
	"context"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var Weather = task.MapReduce("weather", readStation, summarize).Combine(merge)

var Tasks = task.Set{Weather}

func main() { Tasks.Serve() }

// Readings are counted in thousandths of a degree, so that their sum is exact in any order.
type Readings struct{ Min, Max, Sum, Count int64 }

type Summary struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	Max  float64 `json:"max"`
}

func readStation(_ context.Context, line string, emit func(string, Readings)) error {
	if line == "" {
		return nil
	}
	station, text, _ := strings.Cut(line, ";")
	degrees, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(math.Abs(degrees) < 1e6) {
		return job.Fail("malformed", fmt.Errorf("want STATION;TEMPERATURE, such as Hamburg;12.3, but got %.80q", line))
	}
	t := int64(math.Round(degrees * 1000))
	emit(station, Readings{Min: t, Max: t, Sum: t, Count: 1})
	return nil
}

func merge(a, b Readings) Readings {
	return Readings{min(a.Min, b.Min), max(a.Max, b.Max), a.Sum + b.Sum, a.Count + b.Count}
}

func summarize(_ context.Context, _ string, parts iter.Seq[Readings]) (Summary, error) {
	all := Readings{Min: math.MaxInt64, Max: math.MinInt64}
	for part := range parts {
		all = merge(all, part)
	}
	tenths := math.Floor(float64(all.Sum)/float64(100*all.Count) + 0.5)
	return Summary{Min: float64(all.Min) / 1000, Mean: tenths / 10, Max: float64(all.Max) / 1000}, nil
}
