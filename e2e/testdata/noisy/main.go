// Noisy prints before it serves.
package main

import (
	"fmt"

	"github.com/grid/grid/e2e/probe"
	"github.com/grid/grid/task"
)

func init() { fmt.Println("starting up") }

func main() { task.Set{probe.Length}.Serve() }
