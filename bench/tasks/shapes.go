package tasks

import (
	"context"
	"iter"
	"strconv"

	"github.com/grid/grid/task"
)

// A Visit is a flat record, as CSV has them.
type Visit struct {
	User  int     `json:"user"`
	City  string  `json:"city"`
	Page  string  `json:"page"`
	Spent float64 `json:"spent"`
}

// An Order is a nested record of about 250 bytes.
type Order struct {
	ID      int `json:"id"`
	Address struct {
		City string  `json:"city"`
		Lat  float64 `json:"lat"`
		Lon  float64 `json:"lon"`
	} `json:"address"`
	Items []Item            `json:"items"`
	Tags  map[string]string `json:"tags"`
}

// An Item is part of an [Order].
type Item struct {
	SKU   string `json:"sku"`
	Count int    `json:"count"`
}

// A Stop is a key of several fields.
type Stop struct {
	City string `json:"city"`
	Hour int    `json:"hour"`
}

// Shapes count records by key, with inputs, keys and values that the fast paths were not made for.
var Shapes = task.Set{
	task.MapReduce("words", byWord, task.SumByKey).Combine(task.Add),
	task.MapReduce("uncombined", byWord, task.SumByKey),
	task.MapReduce("visits", func(_ context.Context, v Visit, emit func(string, int)) error {
		emit(v.City, 1)
		return nil
	}, task.SumByKey).Combine(task.Add),
	task.MapReduce("stops", func(_ context.Context, v Visit, emit func(Stop, int)) error {
		emit(Stop{v.City, 10 + v.User%14}, 1)
		return nil
	}, task.SumByKey).Combine(task.Add),
	task.MapReduce("orders", func(_ context.Context, o Order, emit func(string, int)) error {
		emit(o.Address.City, 1)
		return nil
	}, task.SumByKey).Combine(task.Add),
	task.MapReduce("fields", func(_ context.Context, fields map[string]any, emit func(string, int)) error {
		address, _ := fields["address"].(map[string]any)
		city, _ := address["city"].(string)
		emit(city, 1)
		return nil
	}, task.SumByKey).Combine(task.Add),
	task.MapReduce("gathered", func(_ context.Context, o Order, emit func(string, Order)) error {
		emit(o.Address.City, o)
		return nil
	}, func(_ context.Context, _ string, orders iter.Seq[Order]) (n int, _ error) {
		for range orders {
			n++
		}
		return n, nil
	}),
}

func byWord(_ context.Context, line string, emit func(string, int)) error {
	for word := range task.Words(line) {
		emit(word, 1)
	}
	return nil
}

// NewOrder returns the order with an id.
func NewOrder(id int, city string) (o Order) {
	o.ID, o.Tags = id, map[string]string{"channel": "web", "coupon": "c" + strconv.Itoa(id%977)}
	o.Address.City, o.Address.Lat, o.Address.Lon = city, float64(id%18000)/100-90, float64(id%36000)/100-180
	for i := range 1 + id%5 {
		o.Items = append(o.Items, Item{"sku-" + strconv.Itoa(id*(i+1)%10_000), 1 + i})
	}
	return o
}
