// Hang never reaches Serve.
package main

import (
	"time"

	"github.com/grid/grid/e2e/probe"
)

func main() {
	time.Sleep(2 * time.Minute)
	probe.Tasks.Serve()
}
