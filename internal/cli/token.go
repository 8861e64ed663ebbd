package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grid/grid/internal/home"
	"github.com/grid/grid/internal/token"
)

func (g *globals) tokenCommand() *cobra.Command {
	return group("token", "Make or show a cluster's secret, and what follows from it",
		&cobra.Command{
			Use:     "new",
			Short:   "Print a new token",
			Example: "  export GRID_TOKEN=$(gridctl token new)",
			Args:    cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				_, err := fmt.Println(token.New())
				return err
			},
		},
		g.tokenVerb("show", "Print the token that is given, or else that of the data folder's node", "",
			func(t token.Token) (string, error) { return string(t), nil }),
		g.tokenVerb("metrics", "Print the secret that opens /metrics, and nothing else", " > grid.secret",
			func(t token.Token) (string, error) { return t.Metrics(), nil }),
		g.tokenVerb("ca", "Print the certificate by which other programs can verify the nodes", " > grid-ca.pem",
			func(t token.Token) (string, error) {
				authority, err := t.Authority()
				if err != nil {
					return "", err
				}
				return strings.TrimSpace(string(authority.PEM())), nil
			}),
	)
}

func (g *globals) tokenVerb(verb, short, redirection string, derive func(token.Token) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:     verb,
		Short:   short,
		Example: "  gridctl token " + verb + redirection,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			t, err := g.tokenInUse()
			if err != nil {
				return err
			}
			text, err := derive(t)
			if err == nil {
				_, err = fmt.Println(text)
			}
			return err
		},
	}
}

// tokenInUse returns the token that is given, or else the one that goes with the data folder.
func (g *globals) tokenInUse() (token.Token, error) {
	if given, err := g.token(); given != "" || err != nil {
		return given, err
	}
	dir, err := home.Find(g.homePath)
	if err != nil {
		return "", err
	}
	if contact, ok := dir.Contact(); ok {
		return contact.Token, nil
	}
	own, err := dir.OwnToken()
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no node runs on %s, and none has left a token there; start one, or give --home, GRID_TOKEN or --token-file", dir)
	}
	return own, err
}
