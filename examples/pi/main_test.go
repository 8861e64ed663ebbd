package main

import (
	"math"
	"testing"

	"github.com/grid/grid/task/tasktest"
)

func TestPi(t *testing.T) {
	// The standard error at this size is about 0.001.
	if got, err := tasktest.Run(t, Pi, 2_500_000); err != nil || math.Abs(got-math.Pi) > 0.005 {
		t.Errorf("got %v, %v", got, err)
	}
}
