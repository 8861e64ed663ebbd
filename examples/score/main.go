// Score is an HTTP service that rates a customer on the node that holds that customer's orders, so
// only the rating travels.
//
//	gridctl cache create orders --key id,customer --affinity customer
//	gridctl cache load orders examples/join/orders.csv
//	gridctl plugin deploy ./examples/score/scorer --name scorer
//	go run ./examples/score &
//	curl localhost:8080/customers/7/score
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/examples/score/scoring"
	"github.com/grid/grid/job"
)

func main() {
	address := flag.String("listen", "localhost:8080", "address to serve on")
	flag.Parse()
	log.Fatal(serve(context.Background(), *address))
}

func serve(ctx context.Context, address string) error {
	grid, err := client.Connect(ctx, client.Config{})
	if err != nil {
		return err
	}
	defer grid.Close()
	plugin, err := grid.Plugin(ctx, "scorer")
	if err != nil {
		return err
	}
	http.HandleFunc("GET /customers/{id}/score", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		rating, err := client.CallNear(r.Context(), plugin, scoring.Score, "orders", id, id)
		if failure, ok := errors.AsType[*job.Error](err); ok && failure.Code == scoring.Unknown {
			http.NotFound(w, r)
		} else if err != nil {
			log.Print(err)
			http.Error(w, "the score is not to be had", http.StatusServiceUnavailable)
		} else {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(rating) // the caller may have gone
		}
	})
	return (&http.Server{Addr: address, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}
