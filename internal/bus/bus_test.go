package bus_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/grid/grid/internal/bus"
	"github.com/grid/grid/internal/natstest"
	"github.com/grid/grid/job"
)

var sizes = []int{0, 5 << 20, 1, bus.MaxDirect - 5, bus.MaxDirect - 4, 2*bus.MaxDirect - 5, 7}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data) // it never fails
	return data
}

func newBus(t *testing.T) *bus.Bus {
	b := bus.New(natstest.Start(t)(), slog.Default())
	t.Cleanup(b.Close)
	return b
}

func TestMessagesOfAnySizeArriveInOrder(t *testing.T) {
	const topic = bus.Topic[[]byte]("data")
	b, got := newBus(t), make(chan []byte, len(sizes))
	if err := topic.Listen(b, "x", func(data *[]byte) { got <- *data }); err != nil {
		t.Fatal(err)
	}
	for _, size := range sizes[1:] {
		data := noise(size)
		if err := topic.Send(b, "x", &data); err != nil {
			t.Fatal(err)
		}
	}
	for _, size := range sizes[1:] {
		if data := <-got; !bytes.Equal(data, noise(size)) {
			t.Fatalf("got %d bytes, want the message of %d", len(data), size)
		}
	}
}

func TestRequests(t *testing.T) {
	const echo = bus.Method[[]byte, []byte]("echo")
	b := newBus(t)
	err := echo.Serve(b, "x", func(_ context.Context, data []byte) ([]byte, error) {
		if len(data) == 3 {
			return nil, job.Fail("three", errors.New("not three"))
		}
		return data, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range sizes {
		if data, err := echo.Call(t.Context(), b, "x", noise(size)); err != nil || !bytes.Equal(data, noise(size)) {
			t.Errorf("the echo of %d bytes has %d: %v", size, len(data), err)
		}
	}
	if _, err := echo.Call(t.Context(), b, "x", noise(3)); !bus.Refused(err) || bus.AsError(err).Code != "three" {
		t.Errorf("got %v, want the handler's error", err)
	}
	if _, err := echo.Call(t.Context(), b, "y", nil); bus.Refused(err) || !errors.Is(err, bus.ErrNobody) {
		t.Errorf("got %v, want nobody", err)
	}
}
