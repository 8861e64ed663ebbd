package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"time"

	"github.com/grid/grid/client"
	"github.com/grid/grid/sqldriver"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db, err := sql.Open("grid", "servers=a:7420,b:7420&timeout=30s")
	check(err)
	rows, err := db.Query("SELECT name FROM person WHERE salary > ?", 1000)
	check(err)
	for rows.Next() {
		var name string
		check(rows.Scan(&name))
		fmt.Println(name)
	}
	check(rows.Err())
	check(db.Close())
}

// A mistake in the data source name shows at once, before anything connects.
func Example_mistake() {
	_, err := sql.Open("grid", "server=a:7420")
	fmt.Println(err)
	// Output: a data source name is KEY=VALUE pairs joined by &, and the keys are servers, token, home, prefer, local and timeout
}

func ExampleNewConnector() {
	c, err := client.Connect(context.Background(), client.Config{})
	check(err)
	defer c.Close()

	db := sql.OpenDB(sqldriver.NewConnector(c, sqldriver.Options{Timeout: time.Minute}))
	result, err := db.Exec("UPDATE person SET salary = salary + $raise WHERE company = $company", sql.Named("raise", 100), sql.Named("company", 1))
	check(err)
	fmt.Println(result.RowsAffected())
	check(db.Close())
}
