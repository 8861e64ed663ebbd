package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/grid/grid/internal/token"
)

// settle returns a node's settings as text, or the error. What is given is flags and variables.
func settle(t *testing.T, given, file string) string {
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GRID_") {
			t.Setenv(name, "")
		}
	}
	args := []string{"--config", "etc/node.yaml"}
	for word := range strings.FieldsSeq(given) {
		if name, value, _ := strings.Cut(word, "="); name[0] != '-' {
			t.Setenv(name, value)
		} else {
			args = append(args, word)
		}
	}
	var (
		g    globals
		o    nodeOptions
		from origins
	)
	o.Token = token.New()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	g.declare(flags)
	o.declare(flags)
	if err := cmp.Or(os.MkdirAll("etc/in", 0o700), os.WriteFile("etc/node.yaml", []byte(file), 0o600), flags.Parse(args)); err != nil {
		t.Fatal(err)
	}
	if err := cmp.Or(from.complete(t.Context(), flags, o.file), from.blame(o.Validate())); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("name=%s slots=%d join=%v labels=%v dirs=%d home=%s token-file=%s nats=%s;",
		o.Name, o.Slots, o.Join, o.Labels, len(o.AllowedDirs), g.homePath, g.tokenFile, g.nats.URL+g.nats.Context)
}

func TestSettings(t *testing.T) {
	for _, c := range []struct{ given, file, want string }{
		{"", "name: 007\nslots: 3", "name=007 slots=3 "},
		{"GRID_NAME=b GRID_SLOTS=", "name: a\nslots: 3", "name=b slots=3 "},
		{"--name=c GRID_NAME=b", "name: a", "name=c "},
		{"--cluster=:1", "\ufeffname: a\r\njoin: [a:1, b:2]\r\n", "name=a slots=0 join=[a:1 b:2] "},
		{"--cluster=:1", "join: a:1, b:2", "join=[a:1 b:2] "},
		{"", "label: {zone: east, gpu: no}", "labels=map[gpu:no zone:east] "},
		{"GRID_LABEL=a=1,b=2", "label: {zone: east}", "labels=map[a:1 b:2] "},
		{"", "allow-dir: [in, .]\nhome: data\ntoken-file: /token", "dirs=2 home=etc/data token-file=/token "},
		{"GRID_ALLOW_DIR=etc:etc/in GRID_HOME=data", "home: other", "dirs=2 home=data "},
		{"GRID_TOKEN=secret", "token-file: token", "token-file= "},
		{"--nats-context=mine GRID_NATS=nats://other", "nats: nats://third", "nats=mine;"},

		{"", "name: a\nslot: 3", `etc/node.yaml:2: unknown setting "slot"`},
		{"", "log_level: debug", `etc/node.yaml:1: unknown setting "log_level"; write log-level`},
		{"", "background: true", `unknown setting "background"`},
		{"", "config: other.yaml", `unknown setting "config"`},
		{"", "token: secret", "etc/node.yaml:1: the token is kept apart"},
		{"", "name: a\n\nslots: many", "etc/node.yaml:3: slots: want a whole number"},
		{"", "name: a\nlisten: 7420", `etc/node.yaml:2: --listen "7420": want HOST:PORT`},
		{"", "name: [a, b]", "etc/node.yaml:1: name: want a single value"},
		{"", "name: a\nname: b", "etc/node.yaml:2: mapping key"},
		{"", "home: ~/grid", "etc/node.yaml:1: home: only a shell"},
		{"", "# nothing yet\n", "etc/node.yaml: the file is empty"},
		{"", "name=a", "etc/node.yaml:1: want fields here"},
		{"GRID_STOP_TIMEOUT=20", "name: a", "GRID_STOP_TIMEOUT: want a duration"},
		{"", "stop-timeout: -1s", "etc/node.yaml:1: --stop-timeout cannot be negative"},
		{"GRID_SLOTS=-1", "name: a", "GRID_SLOTS: --slots must be at least 1"},
	} {
		t.Run("", func(t *testing.T) {
			if got := settle(t, c.given, c.file); !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
				t.Errorf("%s with %q:\n got %s\nwant %s", c.given, c.file, got, c.want)
			}
		})
	}
}
