// Oldprotocol shakes hands as a plugin of another protocol version would.
package main

import (
	"os"

	"github.com/hashicorp/go-plugin"
)

func main() {
	os.Stdout = os.NewFile(4, "handshake")
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{ProtocolVersion: 999, MagicCookieKey: "GRID_PLUGIN", MagicCookieValue: "tasks"},
		Plugins:         plugin.PluginSet{},
	})
}
