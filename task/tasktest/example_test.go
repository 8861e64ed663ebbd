package tasktest_test

import (
	"context"
	"fmt"
	"strconv"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
	"github.com/grid/grid/task/tasktest"
)

// Parse gives the number on each line.
var Parse = task.Transform("parse", func(_ context.Context, line string, emit func(int)) error {
	n, err := strconv.Atoi(line)
	emit(n)
	return err
})

func ExampleRun() {
	double := task.Func("double", func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	fmt.Println(tasktest.Run(t, double, 21))
	// Output: 42 <nil>
}

// Values travel as they do on a cluster, so a field that is left out there is left out here.
func ExampleRun_encoding() {
	type Login struct {
		User     string
		Password string `json:"-"`
	}
	echo := task.Func("echo", func(_ context.Context, l Login) (Login, error) { return l, nil })
	login, err := tasktest.Run(t, echo, Login{"ann", "sesame"})
	fmt.Printf("%+v %v\n", login, err)
	// Output: {User:ann Password:} <nil>
}

func ExampleRows() {
	fmt.Println(tasktest.Rows(t, Parse, tasktest.Text("1\n2\n")))
	// Output: [1 2] <nil>
}

func ExampleMaxBadRecords() {
	var rejects []job.Reject
	fmt.Println(tasktest.Rows(t, Parse, tasktest.Text("1\ntwo\n3\n"), tasktest.MaxBadRecords(1, &rejects)))
	fmt.Println(rejects[0].Line, rejects[0].Record)
	// Output:
	// [1 3] <nil>
	// 2 two
}

func ExampleNodes() {
	zone := task.Func("zone", func(ctx context.Context, _ struct{}) (string, error) {
		return job.Self(ctx).Labels["zone"], nil
	})
	east := job.Node{Name: "e1", Slots: 1, Labels: map[string]string{"zone": "east"}}
	fmt.Println(tasktest.Run(t, zone, struct{}{}, tasktest.Nodes(east)))
	// Output: east <nil>
}

func ExampleCache() {
	ctx, caches := t.Context(), tasktest.NewCaches()
	if err := caches.Create(ctx, "texts", cache.Config{}); err != nil {
		panic(err)
	}
	texts, err := cache.OpenIn[string](ctx, caches, "texts")
	if err != nil {
		panic(err)
	}
	if _, err := texts.Put(ctx, "answer", "42"); err != nil {
		panic(err)
	}
	fmt.Println(tasktest.Rows(t, Parse, tasktest.Cache("texts"), tasktest.Caches(caches)))
	// Output: [42] <nil>
}
