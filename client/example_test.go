package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

// What a program has from Connect, Deploy and the package that declares its tasks.
var (
	ctx    = context.Background()
	c      *client.Client
	plugin *client.Plugin

	Greet     task.FuncTask[string, string]
	Chars     task.SplitTask[string, int]
	WordCount task.KeyedTask[int, task.Entry[string, int]]
	Deposit   task.RecordTask[int, int, int]
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	c, err := client.Connect(ctx, client.Config{}) // to the cluster that gridctl would use
	check(err)
	defer c.Close()
	plugin, err := c.Deploy(ctx, "./cmd/tasks")
	check(err)
	fmt.Println(client.Call(ctx, plugin, Greet, "world"))
}

func ExampleConnect() {
	c, err := client.Connect(ctx, client.Config{Servers: []string{"a:7420", "b:7420"}, Token: os.Getenv("GRID_TOKEN")})
	check(err)
	defer c.Close()
	fmt.Println(len(c.Nodes()), "nodes")
}

func ExampleSubmit() {
	run, err := client.Submit(ctx, plugin, Chars, "Hello World", client.Timeout(time.Minute))
	check(err)
	n, err := run.Wait(ctx)
	if failure, ok := errors.AsType[*job.Error](err); ok {
		log.Fatalf("%s failed on %s: %s", failure.Job, failure.Node, failure.Message)
	}
	check(err)
	fmt.Println(n)
}

func ExampleSubmitRows() {
	run, err := client.SubmitRows(ctx, plugin, WordCount, client.From("logs/*.gz"))
	check(err)
	for row, err := range run.Rows(ctx) {
		check(err)
		fmt.Println(row.Key, row.Value)
	}
}

func ExampleAttach() {
	run, err := client.Submit(ctx, plugin, Chars, "Hello World", client.Detach())
	check(err)
	id := run.ID()

	// Later, in any program:
	fmt.Println(client.Attach(c, Chars, id).Wait(ctx))
}

func ExampleNamed() {
	plugin, err := c.Plugin(ctx, "greeter")
	check(err)
	fmt.Println(client.Call(ctx, plugin, client.Named[string, string]("greet"), "world"))
}

func ExampleApply() {
	greetings, err := client.Apply(ctx, plugin, Greet, []string{"Ann", "Bob"})
	check(err)
	fmt.Println(greetings[0], greetings[1])
}

func ExampleBroadcast() {
	greetings, err := client.Broadcast(ctx, plugin, Greet, "world", client.Label("zone", "east"))
	check(err)
	for node, greeting := range greetings {
		fmt.Println(node, greeting)
	}
}

func ExampleCallNear() {
	fmt.Println(client.CallNear(ctx, plugin, Greet, "customers", 7, "customer 7"))
}

func ExampleInvoke() {
	balance, err := client.Invoke(ctx, plugin, Deposit, "accounts", "ann", 100)
	check(err)
	fmt.Println(balance)
}

func ExampleOpenCache() {
	counts, err := client.OpenCache[int](ctx, c, "words")
	check(err)
	fmt.Println(counts.Get(ctx, "grid"))
}

func ExampleClient_AddSchedule() {
	_, err := c.AddSchedule(ctx, client.Schedule{
		Name: "words", Spec: "30 2 * * *", Zone: "Europe/Berlin", Plugin: plugin.Hash(), Task: WordCount.Name(),
		Input: client.From("/srv/logs/{{date-1d}}/*.gz"), Options: []client.RunOption{client.ToCache("words")},
	})
	check(err)
}

// On 28 March 2027, Berlin has no 02:30.
func ExampleNextTimes() {
	times, err := client.NextTimes("30 2 * * *", "Europe/Berlin", time.Date(2027, time.March, 27, 0, 0, 0, 0, time.UTC), 3)
	check(err)
	for _, tick := range times {
		fmt.Println(tick.Format(time.RFC3339))
	}
	// Output:
	// 2027-03-27T02:30:00+01:00
	// 2027-03-28T03:00:00+02:00
	// 2027-03-29T02:30:00+02:00
}
