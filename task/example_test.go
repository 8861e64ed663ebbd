package task_test

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

func countOnce(_ context.Context, line string, emit func(string, int)) error {
	for word := range task.Words(line) {
		emit(word, 1)
	}
	return nil
}

// This is the whole main function of a plugin.
func ExampleSet_Serve() {
	task.Set{task.MapReduce("wordcount", countOnce, task.SumByKey)}.Serve()
}

func ExampleFunc() {
	greet := task.Func("greet", func(_ context.Context, name string) (string, error) {
		return "Hello, " + name, nil
	})
	fmt.Println(tasktest.Run(t, greet, "world"))
	// Output: Hello, world <nil>
}

func ExampleSplit() {
	chars := task.Split("chars",
		func(_ context.Context, text string) ([]string, error) { return strings.Fields(text), nil },
		func(_ context.Context, word string) (int, error) { return len(word), nil },
		task.Sum)
	fmt.Println(tasktest.Run(t, chars, "Hello World"))
	// Output: 10 <nil>
}

func ExampleMap() {
	place := func(_ context.Context, nodes []job.Node, greeting string) (jobs []job.Spec[string], _ error) {
		for _, node := range nodes {
			jobs = append(jobs, job.On(node, greeting))
		}
		return jobs, nil
	}
	greet := func(ctx context.Context, greeting string) (string, error) {
		return greeting + " from " + job.Self(ctx).Name, nil
	}
	join := func(_ context.Context, greetings iter.Seq[string]) (string, error) {
		return strings.Join(slices.Collect(greetings), ", "), nil
	}
	fmt.Println(tasktest.Run(t, task.Map("rollcall", place, greet, join), "hi"))
	// Output: hi from a, hi from b, hi from c <nil>
}

func ExampleMapReduce() {
	mapper := func(_ context.Context, line string, emit func(string, int)) error {
		for word := range task.Words(line) {
			emit(word, 1)
		}
		return nil
	}
	wordCount := task.MapReduce("wordcount", mapper, task.SumByKey).Combine(task.Add)
	fmt.Println(tasktest.Rows(t, wordCount, tasktest.Text("to be or\nnot to be\n")))
	// Output: [{be 2} {not 1} {or 1} {to 2}] <nil>
}

// A mapper that takes a struct reads CSV, JSON or Parquet.
func ExampleMapReduce_structs() {
	type Sale struct {
		Item  string  `json:"item"`
		Price float64 `json:"price"`
	}
	revenue := task.MapReduce("revenue", func(_ context.Context, s Sale, emit func(string, float64)) error {
		emit(s.Item, s.Price)
		return nil
	}, task.SumByKey)
	fmt.Println(tasktest.Rows(t, revenue, tasktest.Text("Item;Price\ntea;4,50\ncake;12\ntea;3\n")))
	// Output: [{cake 12} {tea 7.5}] <nil>
}

func ExampleKeyedTask_Top() {
	topWords := task.MapReduce("topwords", countOnce, task.SumByKey).Top(2, task.HighestValue)
	fmt.Println(tasktest.Rows(t, topWords, tasktest.Text("a b b c c c")))
	// Output: [{c 3} {b 2}] <nil>
}

func ExampleGroup() {
	byLength := task.By(func(word string) int { return len(word) })
	list := func(_ context.Context, length int, words iter.Seq[string], emit func(string)) error {
		for word := range words {
			emit(fmt.Sprint(length, ":", word))
		}
		return nil
	}
	sorted := task.Group("lengths", byLength, list).SortValues(strings.Compare)
	fmt.Println(tasktest.Rows(t, sorted, tasktest.Text("pear\nfig\nkiwi\n")))
	// Output: [3:fig 4:kiwi 4:pear] <nil>
}

func ExampleTransform() {
	shout := task.Transform("shout", func(_ context.Context, line string, emit func(string)) error {
		emit(strings.ToUpper(line))
		return nil
	})
	fmt.Println(tasktest.Rows(t, shout, tasktest.Text("to\nbe\n")))
	// Output: [TO BE] <nil>
}

func ExampleSetup() {
	pattern := task.Setup(func(_ context.Context, expr string) (*regexp.Regexp, error) { return regexp.Compile(expr) })
	grep := task.Transform("grep", func(ctx context.Context, line string, emit func(string)) error {
		if pattern.Get(ctx).MatchString(line) {
			emit(line)
		}
		return nil
	}).With(pattern)
	fmt.Println(tasktest.Rows(t, grep, tasktest.Text("apple\nbean\nbeet\n"), tasktest.Arg("^be")))
	// Output: [bean beet] <nil>
}

// This is an inner join: a key that one side lacks gives no row.
func ExampleJoin() {
	type Order struct{ Customer, Cents int }
	type Customer struct {
		ID   int
		Name string
	}
	bills := task.Join("bills", task.By(func(o Order) int { return o.Customer }), task.By(func(c Customer) int { return c.ID }),
		func(_ context.Context, _ int, orders iter.Seq[Order], customers iter.Seq[Customer], emit func(string)) error {
			for customer := range customers {
				for order := range orders {
					emit(fmt.Sprint(customer.Name, ":", order.Cents))
				}
			}
			return nil
		})
	orders, customers := tasktest.Text("customer,cents\n7,450\n9,100\n"), tasktest.Text("id,name\n7,Quarry\n8,Mill\n")
	fmt.Println(tasktest.Rows(t, bills, tasktest.Sides(orders, customers)))
	// Output: [Quarry:450] <nil>
}

func ExampleFlow() {
	square := task.Func("square", func(_ context.Context, n int) (int, error) { return n * n, nil })
	grow := task.Flow("grow", func(ctx context.Context, n int) (_ int, err error) {
		for n < 100 && err == nil {
			n, err = task.Run(ctx, square, n)
		}
		return n, err
	})
	fmt.Println(tasktest.Run(t, grow, 2, tasktest.Steps(task.Set{square})))
	// Output: 256 <nil>
}

// The second step reads the rows of the first, and says how many words occur once, twice and so on.
func ExampleFlowRows() {
	count := task.MapReduce("count", countOnce, task.SumByKey)
	tally := task.MapReduce("tally", func(_ context.Context, word task.Entry[string, int], emit func(int, int)) error {
		emit(word.Value, 1)
		return nil
	}, task.SumByKey)
	histogram := task.FlowRows("histogram", func(ctx context.Context, _ struct{}) (rows task.Dataset[task.Entry[int, int]], _ error) {
		counts, err := task.RunRows(ctx, count, task.Input)
		if err != nil {
			return rows, err
		}
		return task.RunRows(ctx, tally, counts)
	})
	fmt.Println(tasktest.Rows(t, histogram, tasktest.Text("a b c c"), tasktest.Steps(task.Set{count, tally})))
	// Output: [{1 2} {2 1}] <nil>
}

func ExampleRecordFunc() {
	deposit := task.RecordFunc("deposit", func(_ context.Context, balance *cache.Slot[int], amount int) (int, error) {
		balance.Set(balance.Value + amount)
		return balance.Value, nil
	})
	caches := tasktest.NewCaches()
	if err := caches.Create(t.Context(), "accounts", cache.Config{}); err != nil {
		panic(err)
	}
	fmt.Println(tasktest.Invoke(t, deposit, "accounts", "ann", 100, tasktest.Caches(caches)))
	fmt.Println(tasktest.Invoke(t, deposit, "accounts", "ann", 20, tasktest.Caches(caches)))
	// Output:
	// 100 <nil>
	// 120 <nil>
}

func ExampleWords() {
	fmt.Printf("%q\n", slices.Collect(task.Words(" to be,\tor not ")))
	// Output: ["to" "be," "or" "not"]
}
