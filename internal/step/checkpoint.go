package step

import (
	"context"
	"fmt"
	"maps"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
)

// A checkpoint is a job's value, and how many transactions the job had begun by then. An attempt
// that resumes from it must number its own from there, or they would pass for earlier ones.
type checkpoint struct {
	Value        []byte         `json:"value"`
	Transactions map[string]int `json:"transactions,omitempty"` // by affinity key
}

// Checkpoint implements [job.Host].
func (a *Attempt) Checkpoint() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.job.Checkpoint == nil {
		return nil
	}
	saved, _ := codec.Unmarshal[checkpoint](a.job.Checkpoint) // SaveCheckpoint encoded it
	if a.At == nil {
		begun := a.begunIn(a.wholeJob())
		for group, n := range saved.Transactions {
			begun[group] = max(begun[group], n)
		}
	}
	return saved.Value
}

// Resumed reports whether the job has a checkpoint.
func (a *Attempt) Resumed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.job.Checkpoint != nil
}

// SaveCheckpoint implements [job.Host].
func (a *Attempt) SaveCheckpoint(ctx context.Context, value []byte) error {
	saved := checkpoint{Value: value}
	a.mu.Lock()
	if a.unit == a.wholeJob() {
		saved.Transactions = maps.Clone(a.transactions)
	}
	a.mu.Unlock()
	data, err := codec.Marshal(saved)
	if err == nil {
		_, err = a.Ask(ctx, protocol.Question{Save: data})
	}
	if err != nil {
		return fmt.Errorf("save checkpoint: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.job.Checkpoint = data
	return nil
}
