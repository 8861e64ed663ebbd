// The loader is the task process of a plugin that was built with -buildmode=plugin.
// It must import nothing but the standard library.
package main

import (
	"errors"
	"fmt"
	"os"
	"plugin"
)

func main() {
	fmt.Fprintln(os.Stderr, "fatal error:", serve(os.Args[1]))
	os.Exit(1)
}

func serve(path string) error {
	object, err := plugin.Open(path)
	if err != nil {
		return err
	}
	symbol, _ := object.Lookup("Tasks") // a missing symbol is nil
	tasks, ok := symbol.(interface{ Serve() })
	if !ok {
		return errors.New("a shared object must declare var Tasks = task.Set{...}")
	}
	tasks.Serve()
	return errors.New("its Serve returned")
}
