package plugins

import (
	"net/rpc"

	"github.com/hashicorp/go-plugin"

	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/job"
)

// The descriptors that a task process inherits. go-plugin would read its handshake from standard
// output, where any print in an init function breaks it, so the handshake gets a pipe of its own.
const (
	framesFD    = 3
	handshakeFD = 4
	filesFD     = 5
	sealsFD     = 6
	programFD   = 7 // only if it runs as another user
)

const pluginName = "tasks"

var handshake = plugin.HandshakeConfig{
	ProtocolVersion:  protocol.Version,
	MagicCookieKey:   "GRID_PLUGIN",
	MagicCookieValue: "tasks",
}

// tasksPlugin is the one go-plugin plugin in a task process.
type tasksPlugin struct{ attach func(job.Node) }

func (p tasksPlugin) Server(*plugin.MuxBroker) (any, error) { return &attacher{p.attach}, nil }

func (tasksPlugin) Client(_ *plugin.MuxBroker, c *rpc.Client) (any, error) { return c, nil }

type attacher struct{ attach func(job.Node) }

// Attach tells the process which node it serves, and has it start reading frames.
func (a *attacher) Attach(node job.Node, _ *struct{}) error {
	a.attach(node)
	return nil
}

func attach(client *plugin.Client, node job.Node) error {
	connection, err := client.Client()
	if err != nil {
		return err
	}
	remote, err := connection.Dispense(pluginName)
	if err != nil {
		return err
	}
	return remote.(*rpc.Client).Call("Plugin.Attach", node, &struct{}{})
}
