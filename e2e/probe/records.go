package probe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// A Hold stops a keyed task's jobs at a gate named "open".
type Hold struct {
	Dir    string `json:"dir"`
	Stage  string `json:"stage"`  // "map" or "reduce"
	Line   int64  `json:"line"`   // mappers are held from this line on
	Node   string `json:"node"`   // only there, if set
	Random bool   `json:"random"` // the mapper picks keys at random
}

var hold = task.Setup(func(_ context.Context, h Hold) (Hold, error) { return h, nil })

func (h Hold) at(ctx context.Context, stage string) error {
	if h.Stage != stage || (h.Node != "" && h.Node != job.Self(ctx).Name) {
		return nil
	}
	return errors.Join(mark(ctx, h.Dir, stage), await(ctx, h.Dir, "open"))
}

// Count is a word count that can be held up. It marks every 500th line, and each random key.
var Count = task.MapReduce("count", emitWords, sumWords).Combine(task.Add).With(hold)

func emitWords(ctx context.Context, line string, emit func(string, int)) error {
	h := hold.Get(ctx)
	if _, n := job.Source(ctx); n%500 == 0 {
		err := mark(ctx, h.Dir, fmt.Sprint("line-", n))
		if err == nil && n >= h.Line {
			err = h.at(ctx, "map")
		}
		if err != nil {
			return err
		}
	}
	job.Count(ctx, "lines", 1)
	for word := range strings.FieldsSeq(line) {
		if h.Random {
			word = strconv.Itoa(rand.IntN(200))
		}
		if word == "PANIC" {
			panic("a bad word")
		}
		emit(word, 1)
	}
	return nil
}

func sumWords(ctx context.Context, word string, counts iter.Seq[int]) (int, error) {
	h := hold.Get(ctx)
	err := h.at(ctx, "reduce")
	if err == nil && h.Random {
		err = mark(ctx, h.Dir, "key-"+word)
	}
	if err != nil {
		return 0, err
	}
	job.Count(ctx, "words", 1)
	return task.SumByKey(ctx, word, counts)
}

// Values gives how many bytes each key has in lines "KEY VALUE", with no combiner.
var Values = task.MapReduce("values",
	func(_ context.Context, line string, emit func(string, string)) error {
		key, value, _ := strings.Cut(line, " ")
		emit(key, value)
		return nil
	},
	func(_ context.Context, _ string, values iter.Seq[string]) (bytes int, _ error) {
		for v := range values {
			bytes += len(v)
		}
		return bytes, nil
	})

var pattern = task.Setup(func(_ context.Context, expr string) (*regexp.Regexp, error) { return regexp.Compile(expr) })

// Grep gives the matching lines with their file and line number.
var Grep = task.Transform("grep", func(ctx context.Context, line string, emit func(string)) error {
	if pattern.Get(ctx).MatchString(line) {
		file, n := job.Source(ctx)
		emit(fmt.Sprintf("%s:%d:%s", file, n, line))
	}
	return nil
}).With(pattern)

// A Person is a row of CSV or JSON Lines.
type Person struct {
	Name    string  `json:"name"`
	Company int     `json:"company"`
	Salary  float64 `json:"salary"`
}

// Payroll sums salaries by company.
var Payroll = task.MapReduce("payroll", func(_ context.Context, p Person, emit func(int, float64)) error {
	emit(p.Company, p.Salary)
	return nil
}, task.SumByKey)

// Frequent reads the output of Count, and gives the words that occur more than once.
var Frequent = task.Transform("frequent", func(_ context.Context, e task.Entry[string, int], emit func(string)) error {
	if e.Value > 1 {
		emit(e.Key)
	}
	return nil
})

// The tasks that allow copies of stragglers.
var (
	HastyPlaced = task.Map("hasty-placed", place, do, collect).Speculate()
	HastyCount  = task.MapReduce("hasty-count", emitWords, sumWords).Combine(task.Add).With(hold).Speculate()
)

var recordTasks = task.Set{Count, Values, Grep, Payroll, Frequent, HastyPlaced, HastyCount}
