package testbed

import "syscall"

// dieWithParent keeps a test that is killed from leaving nodes behind.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
