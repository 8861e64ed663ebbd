package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/grid/grid/internal/codec"
)

// The ways in which a file can be of no use.
var (
	errNotBackup = errors.New("it is not a Grid backup")
	errUnknown   = errors.New("it is from a newer gridctl")
	errTruncated = errors.New("the backup is truncated")
	errDamaged   = errors.New("the backup is damaged")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", errDamaged, fmt.Errorf(format, args...))
}

// trusted is how much memory an entry gets on the word of its header.
const trusted = 4 << 20

// A reader takes a backup apart.
type reader struct {
	source *source
	zstd   *zstd.Decoder
	tar    *tar.Reader
	tally  tally
}

// A source remembers its failure, which is then not blamed on the file's content.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// readArchive hands each piece, which may be kept, to take. It returns the index only if the whole
// file is sound; until then a piece may hold anything.
func readArchive(ctx context.Context, from io.Reader, take func(part int, piece []byte) error) (*index, error) {
	r := &reader{source: &source{Reader: from}, tally: newTally()}
	var err error
	if r.zstd, err = zstd.NewReader(r.source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*window)); err != nil {
		return nil, err
	}
	defer r.zstd.Close()
	r.tar = tar.NewReader(r.zstd)
	if err := r.begin(); err != nil {
		return nil, err
	}
	for sizes := map[int]int64{}; ctx.Err() == nil; {
		name, data, err := r.next()
		if err != nil {
			return nil, err
		}
		if name == indexEntry {
			return r.finish(data, sizes)
		}
		var id, place int
		if _, err := fmt.Sscanf(name, pieceEntry, &id, &place); err != nil {
			return nil, damaged("it has an entry %.40q", name)
		}
		sizes[id] += int64(len(data))
		if err := take(id, data); err != nil {
			return nil, err
		}
	}
	return nil, context.Cause(ctx)
}

func (r *reader) begin() error {
	header, err := r.tar.Next()
	switch {
	case r.source.err != nil:
		return r.source.err
	case errors.Is(err, io.EOF), errors.Is(err, zstd.ErrMagicMismatch), errors.Is(err, tar.ErrHeader), err == nil && header.Name != formatEntry:
		return errNotBackup
	case err != nil:
		return r.explain(err)
	}
	data, err := r.read(header)
	if version := strings.TrimSpace(string(data)); err == nil && version != formatVersion {
		return fmt.Errorf("%w: its format is %.20q, and this one reads %q", errUnknown, version, formatVersion)
	}
	return err
}

func (r *reader) next() (name string, data []byte, err error) {
	header, err := r.tar.Next()
	if err != nil {
		return "", nil, r.explain(err)
	}
	data, err = r.read(header)
	return header.Name, data, err
}

func (r *reader) read(header *tar.Header) ([]byte, error) {
	if header.Typeflag != tar.TypeReg || header.Size > maxEntry {
		return nil, damaged("entry %.40q has a bad header", header.Name)
	}
	data := bytes.NewBuffer(make([]byte, 0, min(header.Size, trusted)+bytes.MinRead))
	if _, err := data.ReadFrom(r.tar); err != nil {
		return nil, r.explain(err)
	}
	r.tally.add(header.Name, data.Bytes())
	return data.Bytes(), nil
}

func (r *reader) finish(encoded []byte, sizes map[int]int64) (*index, error) {
	found := r.tally.String()
	name, trailer, err := r.next()
	if err != nil {
		return nil, err
	}
	if name != trailerEntry || string(trailer) != found {
		return nil, damaged("it has %s, but its trailer says %.80q", strings.TrimSpace(found), bytes.TrimSpace(trailer))
	}
	if err := r.end(); err != nil {
		return nil, err
	}
	x, err := codec.Unmarshal[index](encoded)
	if err != nil {
		return nil, damaged("its index: %w", err)
	}
	return &x, x.check(sizes)
}

// end reads the last bytes, at which zstd compares its own checksum.
func (r *reader) end() error {
	_, err := r.tar.Next()
	if errors.Is(err, io.EOF) {
		if _, err = io.ReadFull(r.zstd, make([]byte, 1)); errors.Is(err, io.EOF) {
			return nil
		}
	}
	if err == nil || errors.Is(err, zstd.ErrMagicMismatch) {
		return damaged("more data follows its trailer")
	}
	return r.explain(err)
}

func (r *reader) explain(err error) error {
	switch {
	case r.source.err != nil:
		return r.source.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	}
	return damaged("%w", err)
}
