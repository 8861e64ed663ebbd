// Payroll adds up salaries by company, as a join of two caches that moves no record: a person's
// affinity key is the company's id, so each job finds both sides in its own partition.
//
//	gridctl cache load company examples/payroll/companies.csv --key id
//	gridctl cache create person --key id,company --affinity company
//	gridctl cache load person examples/payroll/people.csv
//	gridctl submit ./examples/payroll --format table
package main

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/job"
	"github.com/grid/grid/task"
)

var Payroll = task.Map("payroll", eachPartition, join, byName)

var Tasks = task.Set{Payroll}

func main() { Tasks.Serve() }

type Company struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

type Person struct {
	Company int `json:"company"`
	Salary  int `json:"salary"`
}

type Total struct {
	Company string `json:"company"`
	People  int    `json:"people"`
	Payroll int    `json:"payroll"`
}

func eachPartition(ctx context.Context, _ []job.Node, _ struct{}) ([]job.Spec[int], error) {
	companies, err := cache.Open[Company](ctx, "company")
	if err != nil {
		return nil, err
	}
	jobs := make([]job.Spec[int], companies.Partitions())
	for p := range jobs {
		jobs[p] = job.OnPartition("company", p, p)
	}
	return jobs, nil
}

func join(ctx context.Context, partition int) ([]Total, error) {
	byCompany := map[int]Total{}
	err := each(ctx, "person", partition, func(p Person) {
		total := byCompany[p.Company]
		byCompany[p.Company] = Total{People: total.People + 1, Payroll: total.Payroll + p.Salary}
	})
	if err != nil {
		return nil, err
	}
	var totals []Total
	err = each(ctx, "company", partition, func(c Company) {
		total := byCompany[c.ID]
		total.Company = c.Name
		totals = append(totals, total)
	})
	return totals, err
}

func each[T any](ctx context.Context, name string, partition int, visit func(T)) error {
	c, err := cache.Open[T](ctx, name)
	if err != nil {
		return err
	}
	for record, err := range c.Scan(ctx, cache.InPartition(partition)) {
		if err != nil {
			return err
		}
		visit(record.Value)
	}
	return nil
}

func byName(_ context.Context, parts iter.Seq[[]Total]) ([]Total, error) {
	totals := slices.Concat(slices.Collect(parts)...)
	slices.SortStableFunc(totals, func(a, b Total) int { return cmp.Compare(a.Company, b.Company) })
	return totals, nil
}
