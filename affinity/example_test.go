package affinity_test

import (
	"fmt"

	"github.com/grid/grid/affinity"
)

func ExampleKeyOf() {
	type Order struct {
		Customer string
		Number   int
	}
	fmt.Println(affinity.KeyOf(7))
	fmt.Println(affinity.KeyOf(Order{"acme", 17}))
	// Output:
	// 7 <nil>
	// (acme, 17) <nil>
}

func ExampleKey_Decode() {
	var order struct {
		Customer string
		Number   int
	}
	err := affinity.Key{"acme", "17"}.Decode(&order)
	fmt.Printf("%+v %v\n", order, err)
	// Output: {Customer:acme Number:17} <nil>
}

// A customer's orders lie with the customer, if that part of their key is the affinity key.
func ExampleKey_Partition() {
	customer, order := affinity.Key{"acme"}, affinity.Key{"acme", "17"}
	fmt.Println(customer.Partition(32), order[:1].Partition(32))
	// Output: 12 12
}

func ExampleOwners() {
	holders := affinity.Holders(3, 3, []string{"a", "b", "c"})
	for partition, nodes := range affinity.Owners(holders) {
		fmt.Println(partition, "is owned by", nodes[0], "and backed up by", nodes[1:])
	}
	// Output:
	// 0 is owned by a and backed up by [b c]
	// 1 is owned by b and backed up by [a c]
	// 2 is owned by c and backed up by [a b]
}

func ExampleMoves() {
	holders := [][]string{{"a", "b"}, {"a", "b"}, {"a", "b"}}
	for _, move := range affinity.Moves(holders, []string{"a", "b", "new"}, nil) {
		fmt.Printf("%+v\n", move)
	}
	// Output:
	// {Partition:0 From:a To:new}
	// {Partition:1 From:b To:new}
}

func ExampleParsePreference() {
	preference, err := affinity.ParsePreference("_shards:0,2|_only_nodes:zone:east")
	if err != nil {
		panic(err)
	}
	copies := []affinity.Copy{
		{Node: "a", Labels: map[string]string{"zone": "west"}},
		{Node: "b", Labels: map[string]string{"zone": "east"}},
	}
	fmt.Println(preference.Partitions(32))
	fmt.Println(preference.Order(0, copies, "a"))
	// Output:
	// [0 2] <nil>
	// [b]
}
