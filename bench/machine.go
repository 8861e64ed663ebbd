package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/grid/grid/bench/results"
)

// thisMachine asks Linux and macOS. What neither tells stays empty.
func thisMachine() results.Machine {
	processor := procField("cpuinfo", "model name")
	kib, _ := strconv.Atoi(strings.TrimSuffix(procField("meminfo", "MemTotal"), " kB"))
	if runtime.GOOS == "darwin" {
		bytes, _ := strconv.Atoi(printed("sysctl", "-n", "hw.memsize"))
		processor, kib = printed("sysctl", "-n", "machdep.cpu.brand_string"), bytes>>10
	}
	return results.Machine{Processor: processor, Cores: runtime.NumCPU(), MemoryGiB: (kib + 1<<19) >> 20, System: printed("uname", "-sm")}
}

func gridVersion() string {
	return fmt.Sprintf("%s on %s", printed("git", "describe", "--always", "--dirty"), runtime.Version())
}

func procField(file, name string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func printed(program string, args ...string) string {
	text, _ := exec.Command(program, args...).Output()
	return strings.TrimSpace(string(text))
}
