package worker

import (
	"os"
	"time"
)

// keepTicks is how long map output waits for its run to be adopted.
const keepTicks = int(2 * time.Minute / tickEvery)

// mapOutput is what a run's mappers have left here. It belongs to the run rather than to a session,
// so the next coordinator finds it, and the end of a former one's session takes nothing away.
type mapOutput struct {
	sessions map[string]*session // in whose folders it lies, by id, since one that has ended may come back
	silent   int                 // ticks since any session of the run sent an order
}

// keepOutput notes that a session runs mappers.
func (w *Worker) keepOutput(s *session) {
	if w.outputs[s.work.Run] == nil {
		w.outputs[s.work.Run] = &mapOutput{sessions: map[string]*session{}}
	}
	w.outputs[s.work.Run].sessions[s.id] = s
}

func (w *Worker) keepsOutput(s *session) bool {
	kept := w.outputs[s.work.Run]
	return kept != nil && kept.sessions[s.id] != nil
}

func (w *Worker) renewOutput(run string) {
	if kept := w.outputs[run]; kept != nil {
		kept.silent = 0
	}
}

func (w *Worker) tickOutputs() {
	for run, kept := range w.outputs {
		if kept.silent++; kept.silent > keepTicks {
			w.dropOutput(run)
		}
	}
}

// discard serves [protocol.Discard].
func (w *Worker) discard(run *string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() == nil && w.outputs[*run] != nil {
		w.dropOutput(*run)
	}
}

func (w *Worker) dropOutput(run string) {
	for _, s := range w.outputs[run].sessions {
		if w.sessions[s.id] == nil { // otherwise its end does it
			w.crew.Go(s.removeFiles)
		}
	}
	delete(w.outputs, run)
}

// removeFiles waits for the batches of a session that has ended.
func (s *session) removeFiles() {
	s.running.Wait()
	if err := os.RemoveAll(s.scratch()); err != nil {
		s.worker.Log.Warn("could not remove a run's files", "run", s.work.Run, "err", err)
	}
}
