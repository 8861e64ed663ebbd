package testbed

import (
	"fmt"
	"os/exec"
	"strings"
)

// A Process is a live process of this machine.
type Process struct {
	PID, Parent int
	Resident    int64 // bytes
	Command     string
}

// Processes lists the live processes whose command line contains the text.
// A node's and its task processes' all contain its home folder.
func Processes(containing string) ([]Process, error) {
	table, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,rss=,stat=,args=").Output()
	if err != nil {
		return nil, fmt.Errorf("ps: %w", err)
	}
	var found []Process
	for line := range strings.Lines(string(table)) {
		var p Process
		var state string
		if _, err := fmt.Sscan(line, &p.PID, &p.Parent, &p.Resident, &state); err != nil {
			return nil, fmt.Errorf("ps printed %q: %w", line, err)
		}
		p.Resident, p.Command = p.Resident<<10, strings.Join(strings.Fields(line)[4:], " ")
		if !strings.HasPrefix(state, "Z") && strings.Contains(p.Command, containing) {
			found = append(found, p)
		}
	}
	return found, nil
}
