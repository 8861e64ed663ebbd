package plugins

import (
	"fmt"
	"os"
	"syscall"
)

// processAttributes asks for SIGTERM at the node's death. That ends a process which has not reached
// Serve yet, and so does not watch its socket.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// sacrificeFirst has the kernel kill this process and its children, not the node, when memory runs out.
func sacrificeFirst(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0) // a sandbox may forbid it
}

// residentBytes leaves out pages that files back, such as the program's own code.
func residentBytes(pid int) (int64, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, err
	}
	var size, resident, shared int64
	if _, err := fmt.Sscan(string(statm), &size, &resident, &shared); err != nil {
		return 0, err
	}
	return (resident - shared) * int64(os.Getpagesize()), nil
}

// takeName has ps and top say what the process is. A program that is run through its descriptor has that number.
func takeName() {
	_ = os.WriteFile("/proc/self/comm", []byte("grid-task"), 0) // a sandbox may forbid it
}
