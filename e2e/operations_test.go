package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/token"
)

// ask returns a node's status code and text, or why there are none.
func ask(c *http.Client, url, bearer string) string {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := c.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()          //nolint:errcheck // only read
	text, _ := io.ReadAll(response.Body) // what is cut short fails the comparison
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(text)))
}

// A daemon is a gridctl command that runs until it is stopped.
type daemon struct {
	*exec.Cmd
	log string // a file with all that it prints
}

func startDaemon(t *testing.T, cmd *exec.Cmd) daemon {
	t.Helper()
	log := must[*os.File](t)(os.CreateTemp(t.TempDir(), "log"))
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, testbed.DieWithParent()
	check(t, cmd.Start())
	check(t, log.Close())
	d := daemon{cmd, log.Name()}
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended
		if t.Failed() {
			t.Log(d.printed())
		}
	})
	return d
}

func (d daemon) printed() string {
	text, _ := os.ReadFile(d.log) // it is there until the test ends
	return string(text)
}

// awaitMatch returns the last group of a pattern, once that has been printed.
func (d daemon) awaitMatch(t *testing.T, pattern string) string {
	t.Helper()
	var groups []string
	await(t, pattern, func() bool {
		groups = regexp.MustCompile(pattern).FindStringSubmatch(d.printed())
		return groups != nil
	})
	return groups[len(groups)-1]
}

func TestANodeSaysWhatItWaitsForOverTLS(t *testing.T) {
	t.Parallel()
	env := []string{"GRID_TOKEN=" + string(token.New()), "GRID_HOME=" + t.TempDir()}
	route := must[[]string](t)(testbed.FreeAddresses(1))[0]
	d := startDaemon(t, bin.Command(env, "node", "--listen", "127.0.0.1:0", "--cluster", route, "--join", route, "--http", ":0"))
	url := d.awaitMatch(t, `url=(https://\S+)`)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(output(t, bin.Command(env, "token", "ca"))))
	c := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	wantEqual(t, "/healthz", ask(c, url+"/healthz", ""), "200 alive")
	await(t, "the reason", func() bool { return strings.HasPrefix(ask(c, url+"/readyz", ""), "503 waiting for the cluster") })
	wantContains(t, ask(c, url+"/", ""), "503 ")
	wantContains(t, ask(c, strings.Replace(url, "https", "http", 1)+"/healthz", ""), "400 ")

	_, err := testbed.Output(bin.Command(nil, "node", "--home", t.TempDir(), "--listen", "127.0.0.1:0", "--http", strings.TrimPrefix(url, "https://")))
	wantContains(t, fmt.Sprint(err), "exit status 1", "--http 127.0.0.1:", "address already in use")
}
