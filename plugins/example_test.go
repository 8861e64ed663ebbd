package plugins_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/grid/grid/plugins"
)

// TestMain makes the test's own file a plugin, for the examples to start.
func TestMain(m *testing.M) {
	if os.Getenv("GRID_PLUGIN") != "" {
		plugins.Serve(nil)
	}
	m.Run()
}

func ExampleStart() {
	plugin, err := os.Executable()
	if err != nil {
		panic(err)
	}
	process, err := plugins.Start(context.Background(), plugins.Config{Argv: []string{plugin}, Print: func(string) {}})
	if err != nil {
		panic(err)
	}
	process.Kill()
	fmt.Println(process.Wait().Message)
	// Output: the task process died (signal: killed)
}

func ExampleStart_notAPlugin() {
	_, err := plugins.Start(context.Background(), plugins.Config{Argv: []string{"/bin/echo", "hello"}, Print: func(string) {}})
	fmt.Println(err)
	// Output: the plugin did not start: the task process died (exit status 0) after printing "hello"; main must call Serve on a task.Set
}
