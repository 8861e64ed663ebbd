// Package crew reuses goroutines. A new one spends more on growing its stack than a short call takes.
package crew

import "sync"

const maxIdle = 256

// A Crew runs each function at once, on a goroutine that is idle or else new.
// The zero value is ready to use.
type Crew struct {
	mu     sync.Mutex
	idle   []chan func()
	closed bool
	wg     sync.WaitGroup
}

// Go runs f concurrently, unless the crew is closed.
func (c *Crew) Go(f func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		c.idle[last] <- f // the one used last has the warmest stack
		c.idle = c.idle[:last]
	} else if !c.closed {
		c.wg.Go(func() { c.work(f) })
	}
	return !c.closed
}

func (c *Crew) work(f func()) {
	for next := make(chan func(), 1); f != nil; f = <-next {
		if f(); !c.rest(next) {
			return
		}
	}
}

func (c *Crew) rest(next chan func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || len(c.idle) >= maxIdle {
		return false
	}
	c.idle = append(c.idle, next)
	return true
}

// Close waits for the functions that are running.
func (c *Crew) Close() {
	c.mu.Lock()
	for _, next := range c.idle {
		close(next)
	}
	c.idle, c.closed = nil, true
	c.mu.Unlock()
	c.wg.Wait()
}
