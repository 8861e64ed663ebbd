package step

import (
	"errors"
	"fmt"

	"github.com/grid/grid/internal/protocol"
)

// Describe lists a plugin's tasks, or says what is wrong with them.
func Describe(tasks []Task) ([]protocol.TaskInfo, error) {
	if len(tasks) == 0 {
		return nil, errors.New("the plugin's task.Set is empty")
	}
	infos := make([]protocol.TaskInfo, len(tasks))
	seen := map[string]bool{}
	for i, t := range tasks {
		switch name := t.Info.Name; {
		case name == "":
			return nil, fmt.Errorf("task %d of the set has no name", i+1)
		case seen[name]:
			return nil, fmt.Errorf("two tasks are named %q", name)
		case t.Err != nil:
			return nil, fmt.Errorf("task %q: %w", name, t.Err)
		}
		infos[i], seen[t.Info.Name] = t.Info, true
	}
	return infos, nil
}
