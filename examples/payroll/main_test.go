package main

import (
	"errors"
	"fmt"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/task/tasktest"
)

func TestPayroll(t *testing.T) {
	ctx, caches := t.Context(), tasktest.NewCaches()
	created := errors.Join(
		caches.Create(ctx, "company", cache.Config{}),
		caches.Create(ctx, "person", cache.Config{Key: []string{"id", "company"}, Affinity: "company"}),
	)
	companies, noCompanies := cache.OpenIn[Company](ctx, caches, "company")
	people, noPeople := cache.OpenIn[Person](ctx, caches, "person")
	if err := errors.Join(created, noCompanies, noPeople); err != nil {
		t.Fatal(err)
	}
	names, staff := companies.Loader(ctx), people.Loader(ctx)
	err := errors.Join(
		names.Put(1, Company{1, "Quarry"}), names.Put(11, Company{11, "Mill"}), names.Put(12, Company{12, "Shell"}),
		staff.Put([]int{1, 1}, Person{1, 2000}), staff.Put([]int{2, 1}, Person{1, 1000}), staff.Put([]int{3, 11}, Person{11, 3000}),
		names.Close(), staff.Close(),
	)
	if err != nil {
		t.Fatal(err)
	}

	totals, err := tasktest.Run(t, Payroll, struct{}{}, tasktest.Caches(caches))
	if got, want := fmt.Sprint(totals), "[{Mill 1 3000} {Quarry 2 3000} {Shell 0 0}]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
