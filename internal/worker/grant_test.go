package worker

import (
	"testing"

	"github.com/grid/grid/internal/jobfile"
	"github.com/grid/grid/internal/protocol"
)

func TestGrantCoversOnlyWhatTheJobWasGiven(t *testing.T) {
	var g grant
	if g.allows(jobfile.Request{Verb: jobfile.VerbOpen, Paths: []string{"/home/token"}}) {
		t.Error("an empty grant allows a read")
	}
	g.addDesk(protocol.Desk{Output: "/home/scratch/s/1.out", Temp: "/home/scratch/s/1"})
	g.add("/input", mayRead)
	g.add("/home/views/v.1", mayUnlink)

	for _, c := range []struct {
		verb  jobfile.Verb
		paths []string
		want  bool
	}{
		{jobfile.VerbOpen, []string{"/input", "/home/views/v.1", "/home/scratch/s/1.out"}, true},
		{jobfile.VerbOpen, []string{"/input", "/home/token"}, false},
		{jobfile.VerbOpen, []string{"/home/scratch/s/1/.."}, false},
		{jobfile.VerbOpen, []string{"/home/scratch/s/1.out/../2.out"}, false},
		{jobfile.VerbCreate, []string{"/home/scratch/s/1/merge"}, true},
		{jobfile.VerbCreate, []string{"/home/scratch/s/2.out"}, false},
		{jobfile.VerbCreate, []string{"/input"}, false},
		{jobfile.VerbCreate, []string{"/home/views/v.1"}, false},
		{jobfile.VerbRemove, []string{"/home/views/v.1"}, true},
		{jobfile.VerbRemove, []string{"/input"}, false},
		{jobfile.VerbRename, []string{"/home/scratch/s/1.out.merge", "/home/scratch/s/1.out"}, true},
		{jobfile.VerbRename, []string{"/home/scratch/s/1.out", "/input"}, false},
		{"chmod", []string{"/input"}, false},
	} {
		if got := g.allows(jobfile.Request{Verb: c.verb, Paths: c.paths}); got != c.want {
			t.Errorf("%s %q: allowed is %v", c.verb, c.paths, got)
		}
	}
}
