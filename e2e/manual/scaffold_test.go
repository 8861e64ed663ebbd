package manual

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A scaffold is what a page takes for granted. It is testdata/PAGE.txtar, which a page may do without.
//
// The archive's comment is a shell script, and its files fill the scratch folder. In both, a line
// "@ TEXT" stands for the block that begins with TEXT. In the script, it first runs the earlier
// blocks, and those that remain run at the end; then the folder's Go tests do.
//
// Two files are special. Each line "OLD => NEW" of the file replace changes the page's blocks, with
// the variables of a [site]. The file postgres.sql starts a PostgreSQL server, and fills it.
type scaffold struct {
	script       string
	files        map[string]string
	replacements [][2]string
}

func readScaffold(t *testing.T, name string) scaffold {
	content, err := os.ReadFile(filepath.Join("testdata", name+".txtar"))
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
	return parseScaffold(string(content))
}

func parseScaffold(content string) scaffold {
	archive := txtar.Parse([]byte(content))
	s := scaffold{script: string(archive.Comment), files: map[string]string{}}
	for _, file := range archive.Files {
		s.files[file.Name] = string(file.Data)
	}
	for line := range strings.Lines(s.files["replace"]) {
		old, replacement, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " => ")
		s.replacements = append(s.replacements, [2]string{old, replacement})
	}
	delete(s.files, "replace")
	return s
}

// mentions reports whether the scaffold has a text anywhere.
func (s scaffold) mentions(text string) bool {
	return strings.Contains(fmt.Sprint(s.script, s.replacements, slices.Collect(maps.Values(s.files))), text)
}

// A site is where a page runs, as variables:
//
//	WORK            the scratch folder
//	ADDR1 to ADDR9  free addresses on loopback, of which PORT1 to PORT9 are the ports
//	POSTGRES, NATS  the addresses of servers, which start if the scaffold needs them
type site map[string]string

var (
	variable     = regexp.MustCompile(`\$[A-Z]+\d?`)
	systemFolder = regexp.MustCompile(`(^|[\s'"=>])(/(?:data|etc|home|opt|srv|tmp|usr|var)\b)`)
	address      = regexp.MustCompile(`://(?:[^/\s@]*@)?([^/\s'",]+)|(?:^|[\s=,])['"]?([\w.-]*:\d{3,5})\b`)
)

// localize returns a block's text as it runs: with the replacements, and with folders such as /srv
// within the scratch folder. It refuses any address but the site's.
func (s scaffold) localize(b *block, at site) (string, error) {
	const work = "\x00" // until the end, or the scratch folder would be taken for one to move
	var pairs []string
	for _, r := range s.replacements {
		pairs = append(pairs, r[0], variable.ReplaceAllStringFunc(r[1], func(name string) string {
			if value, ok := at[name[1:]]; ok {
				return strings.ReplaceAll(value, at["WORK"], work)
			}
			return name
		}))
	}
	text := systemFolder.ReplaceAllString(strings.NewReplacer(pairs...).Replace(b.text), "${1}"+work+"$2")
	for _, m := range address.FindAllStringSubmatch(text, -1) {
		if host := m[1] + m[2]; !slices.Contains(slices.Collect(maps.Values(at)), host) {
			return "", fmt.Errorf("%v: %s is not the test's own; replace it, or mark the block as not run", b, host)
		}
	}
	return strings.ReplaceAll(text, work, at["WORK"]), nil
}
