package sql

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/table"
)

// A picker runs a query that only picks rows and columns, in far less time than DuckDB takes to start one.
type picker struct {
	from   *spool
	picked []int
	wanted []wanted
}

// A wanted is the texts that a cell may have.
type wanted struct {
	cell  int
	texts []string
}

// picker fails if only DuckDB can tell which cells equal the values.
func (s *site) picker(picked []int, f feed) (p picker, ok bool) {
	if p = (picker{from: f.rows, picked: picked}); f.Scan == nil {
		return p, true
	}
	for _, c := range f.Scan.Conditions {
		texts, ok := c.Texts(s.Tables[f.Scan.Table], s.Args)
		if !ok {
			return p, false
		}
		p.wanted = append(p.wanted, wanted{slices.Index(f.Scan.Columns, c.Column), texts})
	}
	return p, true
}

func (p *picker) run(take each) error {
	columns := make([]column.Column, len(p.picked))
	for i, at := range p.picked {
		columns[i] = p.from.columns[at]
	}
	untouched := p.wanted == nil && slices.Equal(p.picked, upTo(len(p.from.columns)))
	var rows []byte
	for page, err := range p.from.all() {
		if len(rows) > 0 && err == nil && len(rows)+len(page) > pageBytes {
			err, rows = take(columns, rows), nil
		}
		if err == nil && untouched {
			rows = append(rows, page...)
		} else if err == nil {
			rows, err = p.pick(rows, page)
		}
		if err != nil {
			return err
		}
	}
	return take(columns, rows)
}

func (p *picker) pick(dst, page []byte) ([]byte, error) {
	err := p.eachRow(page, func(cells [][]byte) {
		if p.wants(cells) {
			dst = msgp.AppendArrayHeader(dst, uint32(len(p.picked)))
			for _, at := range p.picked {
				dst = append(dst, cells[at]...)
			}
		}
	})
	return dst, err
}

func (p *picker) eachRow(page []byte, take func(cells [][]byte)) (err error) {
	cells := make([][]byte, len(p.from.columns))
	for len(page) > 0 {
		_, page, err = msgp.ReadArrayHeaderBytes(page)
		for i := 0; i < len(cells) && err == nil; i++ {
			cells[i] = page
			page, err = codec.Skip(page)
			cells[i] = cells[i][:len(cells[i])-len(page)]
		}
		if err != nil {
			return err
		}
		take(cells)
	}
	return nil
}

func (p *picker) wants(cells [][]byte) bool {
	return !slices.ContainsFunc(p.wanted, func(w wanted) bool {
		text, ok := table.KeyText(p.from.columns[w.cell].Type, cells[w.cell])
		_, found := slices.BinarySearch(w.texts, text)
		return !ok || !found
	})
}
