package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/link"
	"github.com/grid/grid/internal/remote"
	"github.com/grid/grid/internal/token"
)

// globals holds the flags that every command takes.
type globals struct {
	homePath  string
	servers   string
	tokenFile string
	nats      link.External

	parsed bool // the command line has been accepted
}

func (g *globals) declare(flags *pflag.FlagSet) {
	flags.StringVar(&g.homePath, "home", os.Getenv("GRID_HOME"), "data `folder` (GRID_HOME; by default under your data directory)")
	flags.StringVar(&g.servers, "server", os.Getenv("GRID_SERVER"), "`host:port[,...]` of nodes (GRID_SERVER; by default the node on the data folder)")
	flags.StringVar(&g.nats.URL, "nats", "", "`URL` of existing NATS servers that the nodes run on (GRID_NATS)")
	flags.StringVar(&g.nats.Context, "nats-context", "", "`name` of the nats command's context for such servers (GRID_NATS_CONTEXT)")
	flags.StringVar(&g.nats.Creds, "nats-creds", "", "credentials `file` for such servers (NATS_CREDS)")
	flags.StringVar(&g.tokenFile, "token-file", os.Getenv("GRID_TOKEN_FILE"), "`file` with the cluster's token (GRID_TOKEN_FILE; by default GRID_TOKEN)")
}

func (g *globals) token() (token.Token, error) { return token.Find(g.tokenFile) }

// external reads its variables only now, since help would show a password in a flag's default.
func (g *globals) external() link.External {
	e := g.nats
	if !e.Given() {
		e.URL, e.Context = os.Getenv("GRID_NATS"), os.Getenv("GRID_NATS_CONTEXT")
	}
	return e.Complete()
}

func (g *globals) remote() (remote.Config, error) {
	cfg := remote.Config{Servers: link.SplitServers(g.servers), NATS: g.external()}
	var homeErr, tokenErr, selfErr error
	cfg.Home, homeErr = home.Find(g.homePath)
	cfg.Token, tokenErr = g.token()
	cfg.Gridctl, selfErr = os.Executable()
	return cfg, errors.Join(homeErr, tokenErr, selfErr)
}

func (g *globals) connect(ctx context.Context) (*remote.Conn, error) {
	cfg, err := g.remote()
	if err != nil {
		return nil, err
	}
	return remote.Connect(ctx, cfg)
}

// connected returns a command's RunE, which does its work over a connection.
func (g *globals) connected(work func(ctx context.Context, conn *remote.Conn, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		conn, err := g.connect(cmd.Context())
		if err != nil {
			return err
		}
		defer conn.Close()
		return work(cmd.Context(), conn, args)
	}
}
