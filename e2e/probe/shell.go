package probe

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// Sh runs a script, with the scratch folder as $0, and gives what it printed. ShEach makes each script a job.
var (
	Sh     = task.Func("sh", sh)
	ShEach = task.Split("sheach", func(_ context.Context, scripts []string) ([]string, error) { return scripts, nil }, sh, collect)
)

func sh(ctx context.Context, script string) (string, error) {
	printed, err := exec.CommandContext(ctx, "sh", "-ec", script, job.Scratch(ctx)).CombinedOutput()
	text := strings.TrimSpace(string(printed))
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, text)
	}
	return text, nil
}

var settingAtStart = os.Getenv("SETTING")

// Setting gives $SETTING as a package initialiser saw it.
var Setting = task.Func("setting", func(context.Context, struct{}) (string, error) { return settingAtStart, nil })
