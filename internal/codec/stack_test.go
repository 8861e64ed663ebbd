package codec

import "testing"

// Over all these depths, the stack of a new goroutine grows at each point of a call in turn.
// It takes the race detector to put such a point within hide.
func TestValuesOnTheStackSurviveItsGrowth(t *testing.T) {
	c, err := For[point]()
	if err != nil {
		t.Fatal(err)
	}
	want := point{7, 11}
	data, err := c.Append(nil, &want)
	if err != nil {
		t.Fatal(err)
	}
	for depth := range 2000 {
		got := make(chan point)
		go atDepth(depth, func() {
			var v point
			_, _ = c.Decode(data, &v) // an error leaves it zero
			got <- v
		})
		if v := <-got; v != want {
			t.Fatalf("below %d frames: got %v, want %v", depth, v, want)
		}
	}
}

//go:noinline
func atDepth(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	atDepth(frames-1, f)
}
