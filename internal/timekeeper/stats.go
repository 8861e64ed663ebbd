package timekeeper

import "github.com/grid/grid/internal/cron"

// countTicks notes those that a recorded change has brought to their end. A stretch of ticks that
// were not run may grow.
func (k *Timekeeper) countTicks(before, after cron.Progress) {
	counted := map[int64]int64{}
	for _, tick := range before.History() {
		if tick.Over() {
			counted[tick.Number] = tick.Count
		}
	}
	for _, tick := range after.History() {
		if tick.Over() {
			k.Ticks.Add(tick.State, tick.Count-counted[tick.Number])
		}
	}
}
