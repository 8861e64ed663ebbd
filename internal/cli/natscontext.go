package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
)

func (g *globals) natsContextCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "nats-context [NAME]",
		Short: "Give the nats command access to the cluster",
		Long: `Give the nats command access to the cluster, by writing a context for it; by default "grid".

Whoever can read the context can run code on the nodes. Use it to look: Grid relies on being the only writer.`,
		Example: "  gridctl nats-context\n  nats --context grid kv ls",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, "grid")[0]
			if err := link.CheckContextName(name); err != nil {
				return usage(err)
			}
			nodes, err := g.lastingNodes()
			if err != nil {
				return err
			}
			path, err := nodes.SaveContext(name)
			if err == nil {
				fmt.Fprintf(os.Stderr, "wrote %s; try nats --context %s kv ls\n", path, name)
			}
			return err
		},
	}
}

// lastingNodes returns the nodes that commands use, unless that is a background node.
func (g *globals) lastingNodes() (nodes link.Nodes, err error) {
	dir, err := home.Find(g.homePath)
	if err != nil {
		return nodes, err
	}
	nodes.Servers = link.SplitServers(g.servers)
	switch contact, running := dir.Contact(); {
	case g.external().Given() || (len(nodes.Servers) == 0 && contact.NATS.Given()):
		return nodes, errors.New("the cluster runs on NATS servers of your own, which the nats command reaches with their credentials")
	case len(nodes.Servers) > 0:
	case !running || contact.Background:
		return nodes, fmt.Errorf("no node runs on %s for longer than a command; start gridctl node or gridctl up, or give --server", dir)
	default:
		nodes.Servers, nodes.TLS = link.SplitServers(contact.Address), contact.TLS
	}
	nodes.Token, err = g.tokenInUse()
	return nodes, err
}
