package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
)

// sample returns a small backup, whose index edit may change.
func sample(t testing.TB, edit func(*index)) []byte {
	var file bytes.Buffer
	err := writeArchive(&file, func(int64) {}, func(a *archive) (*index, error) {
		records, text := a.newPart(), a.newPart()
		record, err := codec.Marshal(savedRecord{Key: []string{"k"}, Value: codec.Raw{1}})
		err = errors.Join(err, a.add(records, record), a.add(text, []byte("line\n")), a.add(records, record))
		x := &index{
			Namespaces: []cacheop.Namespace{{Name: "default"}},
			Caches:     []savedCache{{Name: "c", Records: 2, Parts: []part{*records}}},
			Datasets:   []savedDataset{{Name: "d", Spans: []block.Span{{Blocks: []block.Block{{Size: 5}}}}, Part: *text}},
		}
		edit(x)
		return x, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

type content struct {
	index *index
	parts map[int]string
}

func read(t testing.TB, file []byte) (c content, err error) {
	c.parts = map[int]string{}
	c.index, err = readArchive(t.Context(), bytes.NewReader(file), func(part int, piece []byte) error {
		c.parts[part] += string(piece)
		return nil
	})
	return c, err
}

func compress(t testing.TB, plain []byte) []byte {
	z, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	if err != nil {
		t.Fatal(err)
	}
	return z.EncodeAll(plain, nil)
}

func decompress(t testing.TB, file []byte) []byte {
	plain, err := zstd.DecodeTo(nil, file)
	if err != nil {
		t.Fatal(err)
	}
	return plain
}

// wantSameOrRefusal is the promise of the format: no change to a file goes unnoticed, unless it changes nothing.
func wantSameOrRefusal(t *testing.T, file []byte, want content) {
	got, err := read(t, file)
	if err == nil && !reflect.DeepEqual(got, want) {
		t.Fatalf("read %+v, want %+v", got, want)
	}
	for _, known := range []error{nil, errNotBackup, errUnknown, errTruncated, errDamaged} {
		if errors.Is(err, known) {
			return
		}
	}
	t.Fatalf("the error names no cause: %v", err)
}

// FuzzRead damages a backup, and also the archive within, which zstd's checksum then does not cover.
func FuzzRead(f *testing.F) {
	file := sample(f, func(*index) {})
	plain := decompress(f, file)
	want, err := read(f, file)
	if err != nil {
		f.Fatal(err)
	}
	for at := 0; at < len(plain); at += 64 {
		f.Add(uint16(at), uint16(1), []byte{0x55})
		f.Add(uint16(at), uint16(1024), []byte{})
	}
	f.Fuzz(func(t *testing.T, at, cut uint16, insert []byte) {
		splice := func(data []byte) []byte {
			start := int(at) % len(data)
			return bytes.Join([][]byte{data[:start], insert, data[min(start+int(cut), len(data)):]}, nil)
		}
		wantSameOrRefusal(t, splice(file), want)
		wantSameOrRefusal(t, compress(t, splice(plain)), want)
	})
}

func TestEveryTruncationIsRefused(t *testing.T) {
	file := sample(t, func(*index) {})
	for size := 1; size < len(file); size++ {
		if _, err := read(t, file[:size]); !errors.Is(err, errTruncated) && (size > 3 || !errors.Is(err, errNotBackup)) {
			t.Fatalf("%d of %d bytes: got %v", size, len(file), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	file := sample(t, func(*index) {})
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"other compressed text": {compress(t, bytes.Repeat([]byte("text\n"), 200)), errNotBackup},
		"another archive":       {oneEntry(t, "README", "1\n"), errNotBackup},
		"a later format":        {oneEntry(t, formatEntry, "2\n"), errUnknown},
		"a later kind":          {sample(t, func(x *index) { x.Documents = documents{"hologram": {"h": {1}}} }), errUnknown},
		"two backups":           {append(bytes.Clone(file), file...), errDamaged},
		"trailing bytes":        {append(bytes.Clone(file), "trailing"...), errDamaged},
		"a bad document":        {sample(t, func(x *index) { x.Documents = documents{"plugin name": {"p": {1}}} }), errDamaged},
		"a missing piece":       {sample(t, func(x *index) { x.Caches[0].Parts[0].Size++ }), errDamaged},
		"a missing block":       {sample(t, func(x *index) { x.Datasets[0].Spans[0].Blocks[0].Size++ }), errDamaged},
		"a missing namespace":   {sample(t, func(x *index) { x.Namespaces = nil }), errDamaged},
	} {
		if _, err := read(t, c.file); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func oneEntry(t *testing.T, name, text string) []byte {
	var plain bytes.Buffer
	w := tar.NewWriter(&plain)
	headerErr := w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})
	_, err := io.WriteString(w, text)
	if err := errors.Join(headerErr, err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return compress(t, plain.Bytes())
}
