package seal

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestSealsBreakInAnotherMapping(t *testing.T) {
	node, err := NewBoard()
	if err != nil {
		t.Fatal(err)
	}
	fd, err := syscall.Dup(int(node.File().Fd()))
	if err != nil {
		t.Fatal(err)
	}
	task, err := OpenBoard(os.NewFile(uintptr(fd), "seals"))
	if err != nil {
		t.Fatal(err)
	}
	changed, other, now := node.NewStamp(), node.NewStamp(), time.Now()
	before, beside := changed.Seal(now, time.Hour), other.Seal(now, time.Hour)
	changed.Break()

	for name, c := range map[string]struct {
		seal  Seal
		holds bool
	}{
		"made before the change":          {before, false},
		"made after it":                   {changed.Seal(now, time.Hour), true},
		"of another thing":                {beside, true},
		"past its deadline":               {other.Seal(now.Add(-time.Second), time.Second), false},
		"with no life":                    {other.Seal(now, -time.Hour), false},
		"from before the clock went back": {other.Seal(now.Add(time.Hour), 2*time.Hour), false},
	} {
		if task.Holds(c.seal) != c.holds {
			t.Errorf("a seal %s: holds = %v", name, !c.holds)
		}
	}
	if node.BreakAll(); task.Holds(beside) {
		t.Error("a seal holds after all were broken")
	}
}
