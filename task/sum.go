package task

import (
	"context"
	"fmt"
	"iter"
)

// A Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64
}

// Add is a combiner that adds. It panics, failing the job, if an integer overflows.
func Add[T Number](a, b T) T {
	sum := a + b
	if (sum < a) != (b < 0) && isInteger[T]() {
		panic(overflow[T]{})
	}
	return sum
}

// Sum is a reduce that adds up the jobs' results, as [Add] does.
func Sum[T Number](_ context.Context, values iter.Seq[T]) (sum T, _ error) {
	for v := range values {
		sum = Add(sum, v)
	}
	return sum, nil
}

// SumByKey is a reducer that adds up a key's values, as [Add] does.
func SumByKey[K any, T Number](ctx context.Context, _ K, values iter.Seq[T]) (T, error) {
	return Sum(ctx, values)
}

func isInteger[T Number]() bool { return T(1)/2 == 0 }

type overflow[T Number] struct{}

func (overflow[T]) Error() string { return fmt.Sprintf("the sum overflows %T; use a wider type", T(0)) }
