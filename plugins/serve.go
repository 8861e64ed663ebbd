package plugins

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/grid/grid/internal/heap"
	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/seal"
	"github.com/grid/grid/internal/step"
	"github.com/grid/grid/job"
)

const garbageRoom = 24 << 20

// Serve makes this process a task process. It does not return.
func Serve(tasks []step.Task) {
	if socket := os.Getenv(replayEnv); socket != "" && os.Getenv(handshake.MagicCookieKey) == "" {
		if err := serveReplay(socket, tasks); err != nil {
			fmt.Fprintln(os.Stderr, "reach gridctl run replay:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr, "This is a Grid plugin. Run its tasks with: gridctl submit %s [TASK]\n", os.Args[0])
		os.Exit(2)
	}
	frames, seals, err := reachNode()
	if err != nil {
		fmt.Fprintln(os.Stderr, "reach the node:", err)
		os.Exit(1)
	}
	heap.Pace(garbageRoom)
	takeName()

	orphaned := make(chan os.Signal, 1)
	signal.Notify(orphaned, syscall.SIGTERM)
	go func() {
		<-orphaned
		killGroup()
	}()

	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout = os.NewFile(handshakeFD, "handshake")
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake,
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr}),
		Plugins: plugin.PluginSet{pluginName: tasksPlugin{func(node job.Node) {
			os.Stdout, os.Stderr = stdout, stderr // go-plugin has diverted them
			for _, name := range protocol.HandshakeEnv {
				_ = os.Unsetenv(name) // the programs that jobs run are no plugins
			}
			go func() {
				newGuest(frames, seals, node, tasks).serve()
				killGroup()
			}()
		}}},
	})
	os.Exit(1)
}

// reachNode takes over the inherited descriptors, so that the programs that jobs run get none.
func reachNode() (*conn[Event, Command], *seal.Board, error) {
	syscall.CloseOnExec(handshakeFD)
	syscall.CloseOnExec(programFD)
	files, filesErr := newConn[jobfile.Request, jobfile.Request](os.NewFile(filesFD, "files"))
	frames, framesErr := newConn[Event, Command](os.NewFile(framesFD, "frames"))
	seals, sealsErr := seal.OpenBoard(os.NewFile(sealsFD, "seals"))
	jobfile.Delegate((&fileAsker{conn: files}).ask)
	return frames, seals, errors.Join(filesErr, framesErr, sealsErr)
}

// killGroup ends this process and whatever its jobs have started.
func killGroup() {
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
	os.Exit(1)
}
