package load

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/record"
)

// survey is the first pass. It spools the sources and settles the types of their columns.
func (l *loader) survey(ctx context.Context) error {
	files, err := input.Expand(l.Sources)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := l.surveyFile(ctx, file); err != nil {
			return err
		}
	}
	return l.schema.settle(l.notice)
}

func (l *loader) surveyFile(ctx context.Context, file string) error {
	opts := l.Input
	opts.Records, opts.Objects = true, true
	in, err := input.Open(file, l.Stdin, opts)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read

	s := &source{Span: block.Span{Source: in.Name(), Layout: in.Layout()}}
	l.sources = append(l.sources, s)
	if line := s.Layout.HeaderLine; line > 1 {
		l.notice(fmt.Sprintf("%s: the header is taken from line %d", s.Source, line))
	}
	for {
		b, data, err := in.Next()
		if errors.Is(err, io.EOF) {
			return l.readHeader(s) // a lone row must not pass for an empty table unless it names the key
		}
		if err == nil {
			err = l.surveyBlock(s, b, data)
		}
		if err == nil {
			err = l.advance(ctx, b)
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) surveyBlock(s *source, b block.Block, data []byte) (err error) {
	if b.Offset, err = l.text.add(data); err != nil {
		return err
	}
	s.Blocks = append(s.Blocks, b)
	if !s.hasHeader() {
		return nil
	}
	return eachRow(s, b, data, func(line int64, cells record.Cells) error {
		if err := l.readHeader(s); err != nil {
			return err
		}
		return at(s.Source, line, s.table.survey(line, cells))
	})
}

// readHeader gives a CSV source its table, if it has none yet. It must come
// after a reader has checked the text, since a wrong encoding garbles the names.
func (l *loader) readHeader(s *source) (err error) {
	if s.table == nil && s.hasHeader() {
		if s.table, err = l.schema.addTable(&s.Span); err == nil {
			err = s.table.checkKey(l.Key)
		}
	}
	return at(s.Source, s.Layout.HeaderLine, err)
}

// convert is the second pass. It makes a record of each row.
func (l *loader) convert(ctx context.Context) error {
	keys := &keyer{wanted: l.Key}
	for i, s := range l.sources {
		before := l.records.Len()
		err := s.EachFrom(l.text, func(b block.Block, data []byte) error {
			if err := l.convertBlock(i, b, data, keys); err != nil {
				return err
			}
			return l.advance(ctx, b)
		})
		if err != nil {
			return err
		}
		if l.records.Len() == before {
			l.notice(s.Source + " holds no records")
		}
	}
	l.records.keyFields = keys.fields()
	return l.records.flush()
}

func (l *loader) convertBlock(index int, b block.Block, data []byte, keys *keyer) error {
	s := l.sources[index]
	if s.Layout.Format == block.CSV {
		return eachRow(s, b, data, func(line int64, cells record.Cells) error {
			r, err := s.table.record(cells, keys)
			return l.accept(place{index, line}, r, err)
		})
	}
	if s.Layout.Parquet {
		return eachRow(s, b, data, func(line int64, row codec.Raw) error {
			r, err := fromParquet(row, keys)
			return l.accept(place{index, line}, r, err)
		})
	}
	return eachRow(s, b, data, func(line int64, text jsontext.Value) error {
		r, err := fromJSON(text, keys)
		return l.accept(place{index, line}, r, err)
	})
}

// accept keeps the record that a row has become, unless fault says that it could not or there is another.
func (l *loader) accept(p place, r Record, fault error) error {
	if fault == nil {
		fault = l.check(p, r)
	}
	if fault != nil {
		return at(l.sources[p.source].Source, p.line, fault)
	}
	return l.records.add(r)
}

func (l *loader) check(p place, r Record) error {
	if first, taken := l.seen.add(r.Key, p); taken {
		return fmt.Errorf("the key %s is also that of %s:%d; remove one of the rows, or name a --key that tells them apart",
			record.List(r.Key), l.sources[first.source].Source, first.line)
	}
	if l.Check == nil {
		return nil
	}
	return l.Check(r.Key, r.Value)
}

// eachRow reads a block as a task would.
func eachRow[T any](s *source, b block.Block, data []byte, do func(line int64, row T) error) error {
	reader, err := record.NewReader[T]()
	if err != nil {
		return err
	}
	return reader.Read(&s.Span, b, data, func(row T) error { return do(reader.Line(), row) })
}
