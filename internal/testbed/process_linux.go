package testbed

import "syscall"

// DieWithParent keeps a test that is killed from leaving nodes behind.
func DieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
