package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/grid/grid/internal/tally"
)

// A sheet takes metrics. One whose name ends in _total is a counter.
type sheet chan<- prometheus.Metric

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("grid_"+name, help, labels, nil)
}

func typeOf(name string) prometheus.ValueType {
	if strings.HasSuffix(name, "_total") {
		return prometheus.CounterValue
	}
	return prometheus.GaugeValue
}

func number[N int | int64](s sheet, name, help string, n N) {
	s <- prometheus.MustNewConstMetric(describe(name, help), typeOf(name), float64(n))
}

func truth(s sheet, name, help string, holds bool) {
	if holds {
		number(s, name, help, 1)
	} else {
		number(s, name, help, 0)
	}
}

// labelled writes the counts of exactly the given values.
func labelled[V ~string](s sheet, name, help string, counts map[V]int64, label string, values ...V) {
	desc := describe(name, help, label)
	for _, value := range values {
		s <- prometheus.MustNewConstMetric(desc, typeOf(name), float64(counts[value]), strings.ToLower(string(value)))
	}
}

func histogram(s sheet, name, help string, h tally.Histogram) {
	var count uint64
	within := map[float64]uint64{}
	for i, n := range h.Buckets {
		if count += n; i < len(tally.Bounds) {
			within[tally.Bounds[i].Seconds()] = count
		}
	}
	s <- prometheus.MustNewConstHistogram(describe(name, help), count, h.Seconds, within)
}
