package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/grid/grid/task/tasktest"
)

func TestSpending(t *testing.T) {
	const customers = 300
	random, want := rand.New(rand.NewPCG(1, 2)), make([]Total, customers)
	left, right := []byte("customer,cents\n"), []byte("name,id\n")
	for _, id := range random.Perm(customers) {
		want[id].Customer = Customer{id, fmt.Sprint("c", id)}
		right = fmt.Appendf(right, "%s,%d\n", want[id].Name, id)
	}
	var orphans int64
	for range 1000 {
		id, cents := random.IntN(customers+20), random.IntN(5000)
		if left = fmt.Appendf(left, "%d,%d\n", id, cents); id >= customers {
			orphans++
			continue
		}
		want[id].Orders++
		want[id].Cents += cents
	}

	counters := map[string]int64{}
	got, err := tasktest.Rows(t, Spending, tasktest.Sides(tasktest.Text(string(left)), tasktest.Text(string(right))), tasktest.Counters(counters))
	if err != nil || !slices.Equal(got, want) || counters["orphans"] != orphans {
		t.Errorf("got %v, %v, %v; want %v and %d orphans", got, counters, err, want, orphans)
	}
}
