// Noserve declares tasks but forgets to serve them.
package main

import (
	"fmt"

	"github.com/grid/grid/e2e/probe"
)

func main() { fmt.Println(len(probe.Tasks)) }
