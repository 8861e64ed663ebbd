// Gridctl is Grid's command line and its node.
package main

import (
	"os"

	"github.com/grid/grid/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
