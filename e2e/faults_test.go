package e2e

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/testbed"
	"github.com/grid/grid/internal/wait"
)

var (
	faultCount = flag.Int("faults", 0, "run the fault suite with this many faults")
	faultSeed  = flag.Uint64("seed", 0, "of the fault suite; by default a new one")
	faultOnly  = flag.String("fault", "", "use only the faults whose names contain this")
)

// A fault does something to a cluster, and undoes it.
type fault struct {
	name string
	do   func(s *storm, victim *testbed.Node)
}

var faultKinds = []fault{
	{"kill", func(s *storm, n *testbed.Node) { n.Kill(); s.hold(); s.start(n) }},
	{"freeze", func(s *storm, n *testbed.Node) { n.Freeze(); s.hold(); n.Thaw() }},
	{"isolate", func(s *storm, n *testbed.Node) { s.Cut(n, s.others(n)...); s.hold(); s.Mend() }},
	{"kill while moving", func(s *storm, n *testbed.Node) { s.whileMoving(func() { n.Kill(); s.hold(); s.start(n) }) }},
	{"cut one link", func(s *storm, n *testbed.Node) { s.Cut(n, s.others(n)[0]); s.hold(); s.Mend() }},
	{"kill all", (*storm).killAll},
	{"rolling restart", (*storm).roll},
	{"quick restart", func(s *storm, n *testbed.Node) { n.Kill(); s.start(n) }},
	{"isolate while moving", func(s *storm, n *testbed.Node) {
		s.whileMoving(func() { s.Cut(n, s.others(n)...); s.hold(); s.Mend() })
	}},
}

// A storm is a cluster of four under load, and the faults that a seed picks for it. The seed fixes
// their order, victims and lengths, but not what the cluster is doing when they strike.
type storm struct {
	*grid
	t       *testing.T
	random  *rand.Rand
	work    *workloads
	drained bool // the last node is
}

// TestFaults checks every answer that a cluster gives while it is being broken, and that no caller
// gets an error.
func TestFaults(t *testing.T) {
	if *faultCount == 0 {
		t.Skip("needs -faults N")
	}
	seed := cmp.Or(*faultSeed, rand.Uint64())
	t.Logf("-seed %d", seed)
	flags := slices.Repeat([][]string{{"--slots", "2"}}, 4)
	s := &storm{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	s.grid = takeOn(t, must[*testbed.Cluster](t)(testbed.StartProxied(bin, t.TempDir(), flags...)))
	s.work = startWorkloads(t, s.grid)

	var deck []fault // so that few faults are still of all kinds
	for i := range *faultCount {
		if len(deck) == 0 {
			deck = slices.DeleteFunc(slices.Clone(faultKinds), func(f fault) bool { return !strings.Contains(f.name, *faultOnly) })
			s.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		f, victim, began := deck[0], s.Nodes[s.random.IntN(len(s.Nodes))], time.Now()
		deck = deck[1:]
		t.Logf("%s fault %d: %s %s", began.Format(time.TimeOnly), i+1, f.name, victim.Name)
		f.do(s, victim)
		s.recover()
		t.Log("longest calls:", s.work.waits())
		if s.work.checkHistory(); t.Failed() {
			return
		}
	}
	s.work.finish()
}

// hold lets a fault last: half the time until after the elections, and otherwise into them.
func (s *storm) hold() {
	if s.random.IntN(2) == 0 {
		s.pause(0, 5*time.Second)
	} else {
		s.pause(7*time.Second, 11*time.Second)
	}
}

func (s *storm) pause(least, most time.Duration) {
	time.Sleep(least + time.Duration(s.random.Int64N(int64(most-least))))
}

func (s *storm) others(n *testbed.Node) []*testbed.Node {
	others := slices.DeleteFunc(slices.Clone(s.Nodes), func(o *testbed.Node) bool { return o == n })
	s.random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	return others
}

func (s *storm) start(nodes ...*testbed.Node) {
	for _, n := range nodes {
		check(s.t, n.Start())
	}
}

// recover waits until all data has its replicas again, and every caller is served.
func (s *storm) recover() {
	check(s.t, s.AwaitReady())
	var last steward.Status
	err := testbed.Await(deadline(s.t), "a healthy cluster", func() bool {
		last = health(s.t, s.Nodes[0])
		return last.Healthy || wait.For(s.t.Context(), 400*time.Millisecond) != nil
	})
	if err != nil {
		s.t.Fatal(err, last.Problems)
	}
	s.work.flow()
}

func (s *storm) killAll(*testbed.Node) {
	s.work.withoutMemory(func() {
		for _, n := range s.Nodes {
			n.Kill()
		}
		s.start(s.Nodes...)
		check(s.t, s.AwaitReady())
	})
}

func (s *storm) roll(first *testbed.Node) {
	for _, n := range append([]*testbed.Node{first}, s.others(first)...) {
		wantEqual(s.t, "exit status", n.Terminate(), 0)
		s.start(n)
		check(s.t, s.AwaitReady())
	}
}

// whileMoving strikes when replicas have just begun to leave the last node, or to come back.
func (s *storm) whileMoving(strike func()) {
	last := s.Nodes[len(s.Nodes)-1]
	if s.drained = !s.drained; s.drained {
		drain := s.Command("node", "drain", last.Name)
		check(s.t, drain.Start())
		defer func() { _, _ = drain.Process.Kill(), drain.Wait() }() // the node goes on draining
		await(s.t, "the node to drain", func() bool { return strings.Contains(output(s.t, s.Command("nodes")), `"draining":true`) })
	} else {
		output(s.t, s.Command("node", "resume", last.Name))
	}
	s.pause(0, time.Second)
	strike()
}
