package cache_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/task/tasktest"
)

type Person struct {
	Name   string `json:"name"`
	Salary int    `json:"salary"`
}

var ctx = context.Background()

// newCache returns an empty cache in memory.
func newCache[T any](config cache.Config) *cache.Cache[T] {
	catalog := tasktest.NewCaches()
	check(catalog.Create(ctx, "example", config))
	return must(cache.OpenIn[T](ctx, catalog, "example"))
}

// newPeople returns a cache in which 1 is Ann and 2 is Bob.
func newPeople() *cache.Cache[Person] {
	people := newCache[Person](cache.Config{})
	must(people.Put(ctx, 1, Person{"Ann", 2000}))
	must(people.Put(ctx, 2, Person{"Bob", 1000}))
	return people
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	catalog := tasktest.NewCaches() // or cache.CatalogOf(ctx) in a job, or c.Caches() in a client
	check(catalog.Create(ctx, "people", cache.Config{}))
	people := must(cache.OpenIn[Person](ctx, catalog, "people"))

	must(people.Put(ctx, 7, Person{Name: "Ann", Salary: 2000}))
	fmt.Println(people.Get(ctx, 7))

	_, err := people.Get(ctx, 8)
	fmt.Println(errors.Is(err, cache.ErrNotFound))
	// Output:
	// {Ann 2000} <nil>
	// true
}

func ExampleCache_Merge() {
	people := newPeople()
	must(people.Merge(ctx, 1, cache.Fields{"salary": 2500}))
	fmt.Println(people.Get(ctx, 1))
	// Output: {Ann 2500} <nil>
}

func ExampleSelect() {
	people := newPeople()
	fmt.Println(people.Get(ctx, 1, cache.Select("name")))
	// Output: {Ann 0} <nil>
}

func ExampleIfAbsent() {
	people := newPeople()
	_, err := people.Put(ctx, 1, Person{Name: "Eve"}, cache.IfAbsent())
	fmt.Println(errors.Is(err, cache.ErrExists))
	// Output: true
}

func ExampleIfGeneration() {
	people := newPeople()
	read := must(people.GetRecord(ctx, 1))
	must(people.Merge(ctx, 1, cache.Fields{"salary": 2500})) // somebody else is quicker

	_, err := people.Put(ctx, 1, Person{"Ann", read.Value.Salary + 100}, cache.IfGeneration(read.Generation))
	fmt.Println(errors.Is(err, cache.ErrConflict))
	// Output: true
}

func ExampleKeepTTL() {
	people := newPeople()
	first := must(people.Touch(ctx, 1, cache.TTL(time.Hour)))
	kept := must(people.Merge(ctx, 1, cache.Fields{"salary": 2500}, cache.KeepTTL()))
	reset := must(people.Merge(ctx, 1, cache.Fields{"salary": 3000}))
	fmt.Println(kept.Expires.Equal(first.Expires), reset.Expires.IsZero())
	// Output: true true
}

func ExampleCache_Operate() {
	people := newPeople()
	fmt.Println(people.Operate(ctx, 1, []cache.Op{cache.Add("salary", 100), cache.Append("name", "a"), cache.Field("name")}))
	// Output: [2100 4 "Anna"] <nil>
}

func ExampleList() {
	visitors := newCache[cache.Fields](cache.Config{})
	for _, page := range []string{"home", "tea", "cart", "pay"} {
		must(visitors.Operate(ctx, "ann", []cache.Op{cache.List("pages").Append(page)}))
	}
	results := must(visitors.Operate(ctx, "ann", []cache.Op{cache.List("pages").Get(cache.IndexRange(-2, cache.ToEnd))}))
	fmt.Println(cache.ResultAs[[]string](results[0]))
	// Output: [cart pay] <nil>
}

func ExampleMap() {
	games, points := newCache[cache.Fields](cache.Config{}), cache.Map("points")
	results := must(games.Operate(ctx, "chess", []cache.Op{
		points.Put("ann", 85), points.Put("bob", 90), points.Put("cy", 70),
		points.Increment("ann", 10),
		points.Get(cache.RankRange(-2, cache.ToEnd)),
	}))
	fmt.Println(cache.ResultAs[[]cache.MapEntry[string, int]](results[4]))
	// Output: [{bob 90} {ann 95}] <nil>
}

func ExampleParseOps() {
	ops := must(cache.ParseOps([]byte(`{"op": "add", "field": "salary", "value": 100}`)))
	fmt.Println(newPeople().Operate(ctx, 1, ops))
	// Output: [2100] <nil>
}

func ExampleCache_Batch() {
	batch := newPeople().Batch()
	batch.Put(3, Person{Name: "Cy"})
	batch.Get(1)
	batch.Get(4)
	outcomes := must(batch.Run(ctx))
	fmt.Println(outcomes[0].Existed, outcomes[1].Value.Name, errors.Is(outcomes[2].Err, cache.ErrNotFound))
	// Output: false Ann true
}

func ExampleCache_GetAsync() {
	people := newPeople()
	ann, bob := people.GetAsync(ctx, 1), people.GetAsync(ctx, 2)
	fmt.Println(must(ann.Wait(ctx)).Name, must(bob.Wait(ctx)).Name)
	// Output: Ann Bob
}

func ExampleCache_Loader() {
	squares := newCache[int](cache.Config{})
	loader := squares.Loader(ctx)
	for n := range 1000 {
		check(loader.Put(n, n*n))
	}
	check(loader.Close())
	fmt.Println(must(squares.Size(ctx)).Records, must(squares.Get(ctx, 12)))
	// Output: 1000 144
}

func ExampleWhere() {
	people := newPeople()
	for record, err := range people.Scan(ctx, cache.Where(cache.Gt("salary", 1500))) {
		check(err)
		fmt.Println(record.Key, record.Value.Name)
	}
	// Output: 1 Ann
}

func ExampleCache_Group() {
	orders := newCache[int](cache.Config{Key: []string{"customer", "number"}, Affinity: "customer"})
	must(orders.Put(ctx, cache.Key{"acme", "1"}, 450))
	must(orders.Put(ctx, cache.Key{"acme", "2"}, 900))
	must(orders.Put(ctx, cache.Key{"mill", "1"}, 100))

	for order, err := range orders.Group(ctx, "acme") {
		check(err)
		fmt.Println(order.Key, order.Value)
	}
	// Unordered output:
	// (acme, 1) 450
	// (acme, 2) 900
}

func ExampleUpdate() {
	people := newPeople()
	fmt.Println(cache.Update(ctx, people, 2, func(person *cache.Slot[Person]) (int, error) {
		person.Set(Person{person.Value.Name, person.Value.Salary * 2})
		return person.Value.Salary, nil
	}))
	// Output: 2000 <nil>
}

// A transaction whose function fails writes nothing.
func ExampleTransact() {
	accounts := newCache[int](cache.Config{Key: []string{"bank", "name"}, Affinity: "bank"})
	ann, bob := cache.Key{"main", "ann"}, cache.Key{"main", "bob"}
	must(accounts.Put(ctx, ann, 100))

	pay := func(tx *cache.Tx) (left int, err error) {
		if _, err := accounts.In(tx).Operate(ctx, bob, []cache.Op{cache.Add("", 70)}); err != nil {
			return 0, err
		}
		if left, err = accounts.In(tx).Get(ctx, ann); err != nil {
			return 0, err
		} else if left < 70 {
			return 0, errors.New("too little money")
		}
		_, err = accounts.In(tx).Put(ctx, ann, left-70)
		return left - 70, err
	}
	fmt.Println(cache.Transact(ctx, accounts, "main", pay))
	fmt.Println(cache.Transact(ctx, accounts, "main", pay))
	fmt.Println(accounts.Get(ctx, bob))
	// Output:
	// 30 <nil>
	// 0 too little money
	// 70 <nil>
}

func ExampleCache_Watch() {
	people := must(cache.Open[Person](ctx, "people"))
	watcher := must(people.Watch(ctx))
	defer watcher.Close()
	for change, err := range watcher.Changes() {
		check(err)
		fmt.Println(change.Key, change.Value, change.Deleted)
	}
}

func ExampleQuery() {
	const statement = "SELECT name, salary FROM people WHERE salary > $least ORDER BY salary"
	for person, err := range cache.Query[Person](ctx, cache.CatalogOf(ctx), statement, cache.Named("least", 1000)) {
		check(err)
		fmt.Println(person.Name, person.Salary)
	}
}
