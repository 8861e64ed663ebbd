// Plugin serves the probe's tasks.
package main

import "github.com/grid/grid/e2e/probe"

func main() { probe.Tasks.Serve() }
