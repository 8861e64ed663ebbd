// Plugin serves the benchmark's own tasks.
package main

import (
	"slices"

	"github.com/grid/grid/bench/tasks"
	"github.com/grid/grid/task"
)

func main() {
	slices.Concat(task.Set{
		tasks.Nap, tasks.Echo, tasks.Quantities, tasks.Customer, tasks.Stay, tasks.Spin, tasks.Lateness, tasks.Steps, tasks.Ascending,
		tasks.Text, tasks.Sales, tasks.Inside,
	}, tasks.Shapes).Serve()
}
