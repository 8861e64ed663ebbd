package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/e2e/probe"
)

// An access is one operation on a record that holds a number. Zero stands for no record.
type access struct {
	key   string
	verb  string // get, put, add or delete
	value int
}

// register is what one record does, for Porcupine. An operation's output is the number that a get
// or an add has seen.
var register = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		switch held, a := state.(int), input.(access); a.verb {
		case "get":
			return output == held, held
		case "add":
			return output == held+a.value, held + a.value
		default:
			return true, a.value
		}
	},
}

// A history is the operations on some records. Checking begins a new round with new records, so
// that each check is short; what the old ones hold is read once more at the very end.
type history struct {
	cache *counters
	began time.Time

	mu      sync.Mutex
	round   int
	puts    int
	open    map[string]int // operations under way, by key
	records map[string][]porcupine.Operation
	final   map[string]int
	checked int
}

const keysPerRound = 12

func newHistory(c *counters) *history {
	return &history{cache: c, began: time.Now(), open: map[string]int{}, records: map[string][]porcupine.Operation{}, final: map[string]int{}}
}

// act makes a random operation through some client's handle on the cache.
func (h *history) act(ctx context.Context, c *counters) error {
	h.mu.Lock()
	h.puts++
	a := access{key: fmt.Sprint(h.round, "-", rand.IntN(keysPerRound)), verb: []string{"get", "get", "get", "put", "add", "add", "delete"}[rand.IntN(7)]}
	a.value = map[string]int{"put": h.puts << 20, "add": 1}[a.verb]
	h.open[a.key]++
	h.mu.Unlock()
	_, err := h.do(ctx, c, a)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open[a.key]--
	return err
}

func (h *history) do(ctx context.Context, c *counters, a access) (seen int, err error) {
	called := time.Since(h.began)
	if seen, err = a.on(ctx, c); err != nil {
		return 0, err
	}
	op := porcupine.Operation{Input: a, Call: int64(called), Output: seen, Return: int64(time.Since(h.began))}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.records[a.key] = append(h.records[a.key], op)
	return seen, nil
}

func (a access) on(ctx context.Context, c *counters) (seen int, err error) {
	switch a.verb {
	case "put":
		_, err = c.Put(ctx, a.key, probe.Counter{N: a.value})
	case "delete":
		_, err = c.Delete(ctx, a.key)
	case "add":
		var results []cache.Result
		if results, err = c.Operate(ctx, a.key, []cache.Op{cache.Add("n", a.value)}); err == nil {
			seen, err = cache.ResultAs[int](results[0])
		}
	default:
		var record probe.Counter
		if record, err = c.Get(ctx, a.key, cache.Prefer([]string{"", "", "_local", "one", "another"}[rand.IntN(5)])); errors.Is(err, cache.ErrNotFound) {
			err = nil
		}
		seen = record.N
	}
	return seen, err
}

// check ends a round, and has Porcupine look for an order in which its operations make sense.
func (h *history) check(t *testing.T) {
	t.Helper()
	h.mu.Lock()
	round := h.round
	h.round++
	h.mu.Unlock()
	for i := range keysPerRound {
		key := fmt.Sprint(round, "-", i)
		await(t, "the operations on "+key, func() bool {
			h.mu.Lock()
			defer h.mu.Unlock()
			return h.open[key] == 0
		})
		h.final[key] = must[int](t)(h.do(deadline(t), h.cache, access{key: key, verb: "get"}))
		h.mu.Lock()
		ops := h.records[key]
		delete(h.records, key)
		h.mu.Unlock()
		if h.checked += len(ops); !porcupine.CheckOperations(register, ops) {
			t.Errorf("the history of record %s is not linearizable:\n%s", key, describeHistory(ops))
		}
	}
}

// checkKept reads the records of all earlier rounds.
func (h *history) checkKept(t *testing.T) {
	t.Helper()
	for key, want := range h.final {
		wantEqual(t, "record "+key, must[int](t)(access{key: key, verb: "get"}.on(deadline(t), h.cache)), want)
	}
}

func describeHistory(ops []porcupine.Operation) string {
	var text strings.Builder
	for _, op := range ops {
		fmt.Fprintln(&text, time.Duration(op.Call), time.Duration(op.Return), op.Input, op.Output)
	}
	return text.String()
}
