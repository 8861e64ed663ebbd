package protocol

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Binary is what a node must fetch and start to run a plugin's tasks.
type Binary struct {
	Hash     string `json:"hash"`             // SHA-256, in hex
	Loader   string `json:"loader,omitempty"` // the hash of the program that opens a shared object
	Platform string `json:"platform"`         // GOOS/GOARCH
}

// A Plugin is a binary that a node has started and found to be sound.
type Plugin struct {
	Binary   Binary     `json:"binary"`
	Size     int64      `json:"size"`
	Tasks    []TaskInfo `json:"tasks"`
	Deployed time.Time  `json:"deployed"`
	Used     time.Time  `json:"used"` // to within a day
}

// A Kind is the shape of a task.
type Kind string

// The kinds of task.
const (
	KindFunc      Kind = "func"      // one job
	KindRecord    Kind = "record"    // one job, on one record
	KindSplit     Kind = "split"     // split, jobs and reduce
	KindKeyed     Kind = "keyed"     // map, shuffle and reduce
	KindTransform Kind = "transform" // map only
	KindFlow      Kind = "flow"      // runs other tasks
)

// TaskInfo is what a plugin says about one of its tasks.
type TaskInfo struct {
	Name       string `json:"name"`
	Kind       Kind   `json:"kind"`
	Lines      bool   `json:"lines,omitempty"`       // its records are lines of text
	Join       bool   `json:"join,omitempty"`        // it has a second input,
	RightLines bool   `json:"right_lines,omitempty"` // whose records are lines
	Rows       bool   `json:"rows,omitempty"`        // it gives rows, rather than one value
	Top        bool   `json:"top,omitempty"`         // of which only the best count
	Pairs      bool   `json:"pairs,omitempty"`       // its rows are keys with values
	Unordered  bool   `json:"unordered,omitempty"`
	Speculate  bool   `json:"speculate,omitempty"`
}

// ReadsInput reports whether the task has jobs that read records.
func (t TaskInfo) ReadsInput() bool { return t.Kind == KindKeyed || t.Kind == KindTransform }

// Task finds a task by name. The empty name stands for the only one.
func (p Plugin) Task(name string) (TaskInfo, error) {
	if name == "" && len(p.Tasks) == 1 {
		return p.Tasks[0], nil
	}
	if i := slices.IndexFunc(p.Tasks, func(t TaskInfo) bool { return t.Name == name }); i >= 0 {
		return p.Tasks[i], nil
	}
	known := strings.Join(p.TaskNames(), ", ")
	if name == "" {
		return TaskInfo{}, fmt.Errorf("the plugin has several tasks; name one of: %s", known)
	}
	return TaskInfo{}, fmt.Errorf("the plugin has no task %q; name one of: %s", name, known)
}

// TaskNames lists the plugin's tasks.
func (p Plugin) TaskNames() []string {
	names := make([]string, len(p.Tasks))
	for i, t := range p.Tasks {
		names[i] = t.Name
	}
	return names
}
