// Scorer is the plugin of the score service.
package main

import (
	"github.com/grid/grid/examples/score/scoring"
	"github.com/grid/grid/task"
)

var Tasks = task.Set{scoring.Score}

func main() { Tasks.Serve() }
