package sql

import (
	"context"
	"slices"
	"strings"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/statement"
)

func text(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.Varchar}}
}
func flag(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.Boolean}}
}
func number(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.BigInt}}
}

// listing passes on a small result.
func (s *session) listing(rows [][]any, columns ...column.Column) error {
	var page []byte
	for _, row := range rows {
		data, err := codec.Marshal(row)
		if err != nil {
			return err
		}
		page = append(page, data...)
	}
	return s.show(columns, page)
}

func (s *session) list(ctx context.Context, what string) error {
	var rows [][]any
	if what == "NAMESPACES" {
		all, err := s.Router.Store.Namespaces(ctx)
		if err != nil {
			return err
		}
		for _, ns := range all {
			rows = append(rows, []any{ns.Name, ns.Partitions, ns.Replicas, ns.Memory})
		}
		return s.listing(rows, text("name"), number("partitions"), number("replicas"), flag("memory"))
	}
	caches, err := s.Router.Store.Caches(ctx)
	if err != nil {
		return err
	}
	if what == "INDEXES" {
		for _, c := range caches {
			for _, index := range c.Table.Indexes {
				rows = append(rows, []any{index.Name, c.Name, strings.Join(index.Columns, ", ")})
			}
		}
		return s.listing(rows, text("name"), text("table"), text("columns"))
	}
	for _, c := range caches {
		rows = append(rows, []any{c.Name, orNull(strings.Join(c.Key, ", ")), orNull(c.Affinity), c.Replicated, c.Table.Columns != nil})
	}
	return s.listing(rows, text("name"), text("key"), text("affinity_key"), flag("replicated"), flag("declared"))
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (s *session) describe(ctx context.Context, name statement.Name) error {
	t, err := s.table(ctx, name)
	if err != nil {
		return err
	}
	var rows [][]any
	for at, c := range t.Columns {
		if part, key := t.Part(at); !c.Hidden {
			affinity := key && !t.Cache.Replicated && slices.Contains(t.AffinityParts(), part)
			rows = append(rows, []any{c.Name, c.Type.String(), !c.NotNull && !key, key, affinity, orNull(c.Default)})
		}
	}
	return s.listing(rows, text("name"), text("type"), flag("nullable"), flag("key"), flag("affinity"), text("default"))
}
