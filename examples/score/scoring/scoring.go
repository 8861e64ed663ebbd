// Package scoring declares the task that the score service calls, for both its plugin and the service.
package scoring

import (
	"context"
	"errors"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var Score = task.Func("score", score)

type Order struct {
	Cents    int  `json:"cents"`
	Returned bool `json:"returned,omitempty"`
}

// A Rating gives a point for each whole 100 cents that a customer has spent, less ten for each return.
type Rating struct {
	Orders int    `json:"orders"`
	Score  int    `json:"score"`
	Node   string `json:"node"`
}

func score(ctx context.Context, customer string) (Rating, error) {
	orders, err := cache.Open[Order](ctx, "orders")
	if err != nil {
		return Rating{}, err
	}
	rating, cents := Rating{Node: job.Self(ctx).Name}, 0
	for order, err := range orders.Group(ctx, customer) {
		if err != nil {
			return Rating{}, err
		}
		if rating.Orders++; order.Value.Returned {
			rating.Score -= 10
		} else {
			cents += order.Value.Cents
		}
	}
	if rating.Score += cents / 100; rating.Orders == 0 {
		return Rating{}, job.Fail(Unknown, errors.New("the customer has no orders"))
	}
	return rating, nil
}

// Unknown is the code of the error for a customer without orders.
const Unknown = "unknown"
