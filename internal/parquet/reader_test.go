package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"

	foreign "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/grid/grid/internal/codec"
)

// varied has a column for each encoding.
type varied struct {
	Small  int32            `json:"small" parquet:"small,delta"`
	Large  int64            `json:"large" parquet:"large,delta"`
	Split  float64          `json:"split" parquet:"split,split"`
	Word   string           `json:"word" parquet:"word,dict"`
	Prefix string           `json:"prefix" parquet:"prefix,delta"`
	Text   *string          `json:"text" parquet:"text,optional"`
	Flag   bool             `json:"flag" parquet:"flag"`
	Lists  [][]int64        `json:"lists" parquet:"lists,list"`
	Bare   []uint32         `json:"bare" parquet:"bare"`
	Map    map[string]int64 `json:"map" parquet:"map"`
}

func variedRows(count int) []varied {
	all := make([]varied, count)
	for i := range all {
		mixed, word := uint64(i)*0x9e3779b97f4a7c15, fmt.Sprint("word", i%7)
		all[i] = varied{int32(mixed), int64(mixed), float64(i) / 3, word, fmt.Sprint("prefix", i), nil, i%5 == 0,
			[][]int64{{}, {int64(i), 2}}[:i%3], []uint32{math.MaxUint32, 1}[:i%3], map[string]int64{word: int64(-i)}}
		if i%4 > 0 {
			all[i].Text = &word
		}
	}
	return all
}

func foreignFile[T any](t fataler, rows []T, options ...foreign.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, foreign.Write(&file, rows, options...))
	return file.Bytes()
}

var foreignCodecs = []compress.Codec{&foreign.Uncompressed, &foreign.Snappy, &foreign.Gzip, &foreign.Brotli, &foreign.Zstd, &foreign.Lz4Raw}

func TestFilesOfAnotherImplementation(t *testing.T) {
	rows := variedRows(500)
	for _, compression := range foreignCodecs {
		for version := 1; version <= 2; version++ {
			file := foreignFile(t, rows, foreign.Compression(compression), foreign.DataPageVersion(version),
				foreign.PageBufferSize(1200), foreign.MaxRowsPerRowGroup(400))
			if got := rowsOf(t, file); !bytes.Equal(got, encode(t, rows...)) {
				t.Errorf("%v, version %d: got %.500s", compression, version, toJSON(t, got))
			}
		}
	}
}

func TestLogicalTypes(t *testing.T) {
	fixed := func(text string) foreign.Value { return foreign.FixedLenByteArrayValue([]byte(text)) }
	for _, c := range []struct {
		node  foreign.Node
		value foreign.Value
		want  string
	}{
		{foreign.Int(8), foreign.Int32Value(-128), `-128`},
		{foreign.Uint(64), foreign.Int64Value(-1), `18446744073709551615`},
		{foreign.Date(), foreign.Int32Value(-1), `"1969-12-31T00:00:00Z"`},
		{foreign.Timestamp(foreign.Millisecond), foreign.Int64Value(-1), `"1969-12-31T23:59:59.999Z"`},
		{foreign.Leaf(foreign.Int96Type), foreign.Int96Value(deprecated.Int96{7, 0, julianEpoch + 1}), `"1970-01-02T00:00:00.000000007Z"`},
		{foreign.Time(foreign.Millisecond), foreign.Int32Value(3_723_500), `"01:02:03.5"`},
		{foreign.Time(foreign.Microsecond), foreign.Int64Value(86_400e6), `"24:00:00"`},
		{foreign.Decimal(3, 9, foreign.Int32Type), foreign.Int32Value(-50), `-0.050`},
		{foreign.Decimal(0, 18, foreign.Int64Type), foreign.Int64Value(12), `12`},
		{foreign.Decimal(2, 20, foreign.FixedLenByteArrayType(9)), fixed("\xff\x00\x00\x00\x00\x00\x00\x00\x00"), `-184467440737095516.16`},
		{foreign.UUID(), fixed("0123456789abcdef"), `"30313233-3435-3637-3839-616263646566"`},
		{foreign.Enum(), foreign.ByteArrayValue([]byte("RED")), `"RED"`},
		{foreign.JSON(), foreign.ByteArrayValue([]byte("[1]")), `"[1]"`},
	} {
		var file bytes.Buffer
		w := foreign.NewWriter(&file, foreign.NewSchema("", foreign.Group{"v": c.node}))
		_, err := w.WriteRows([]foreign.Row{{c.value.Level(0, 0, 0)}})
		check(t, errors.Join(err, w.Close()))
		if got := toJSON(t, rowsOf(t, file.Bytes())); got != `{"v":`+c.want+`}` {
			t.Errorf("%v: got %s, want %s", c.node.Type(), got, c.want)
		}
	}
}

func TestFloat16(t *testing.T) {
	for half, want := range map[uint16]string{0x3e00: "1.5", 0xfbff: "-65504", 1: "5.9604645e-8", 0x8000: "-0", 0x7c00: `"+Inf"`, 0x7e00: `"NaN"`} {
		value, err := fromFloat16(nil, binary.LittleEndian.AppendUint16(nil, half))
		if got := toJSON(t, value); err != nil || got != want {
			t.Errorf("%#x: got %s, %v; want %s", half, got, err, want)
		}
	}
}

// edited returns the file with another footer.
func edited(t *testing.T, file []byte, edit func(*format.FileMetaData)) []byte {
	t.Helper()
	footer, err := readFooter(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
	check(t, err)
	edit(footer)
	data, err := marshal(footer)
	check(t, err)
	return slices.Concat(file, data, binary.LittleEndian.AppendUint32(nil, uint32(len(data))), []byte(magic))
}

func TestOlderLists(t *testing.T) {
	type item struct {
		N int64 `parquet:"n"`
	}
	type holder[T any] struct {
		V struct {
			Items []T `parquet:"items"`
		} `parquet:"v"`
	}
	var numbers holder[int64]
	var items holder[item]
	numbers.V.Items, items.V.Items = []int64{1, 2}, []item{{1}, {2}}
	for _, c := range []struct {
		file           []byte
		repeated, want string
	}{
		{foreignFile(t, []holder[int64]{numbers, {}}), "element", `{"v":[1,2]} {"v":[]}`},
		{foreignFile(t, []holder[item]{items}), "array", `{"v":[{"n":1},{"n":2}]}`},
		{foreignFile(t, []holder[item]{items}), "v_tuple", `{"v":[{"n":1},{"n":2}]}`},
		{foreignFile(t, []holder[item]{items}), "bag", `{"v":[1,2]}`},
	} {
		file := edited(t, c.file, func(f *format.FileMetaData) {
			f.Schema[1].ConvertedType, f.Schema[2].Name = some(deprecated.List), c.repeated
		})
		if got := toJSON(t, rowsOf(t, file)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.repeated, got, c.want)
		}
	}
}

func TestNotesOfOtherProgramsAreIgnored(t *testing.T) {
	file := edited(t, fileOf(t, encode(t, 1)), func(f *format.FileMetaData) { f.CreatedBy = "another" })
	if got := toJSON(t, rowsOf(t, file)); got != `{"value":1}` {
		t.Errorf("got %s", got)
	}
}

func TestHadoopLZ4(t *testing.T) {
	text := bytes.Repeat([]byte("abc"), 50)
	packed := make([]byte, lz4.CompressBlockBound(len(text)))
	size, err := lz4.CompressBlock(text, packed, nil)
	check(t, err)
	frame := append(binary.BigEndian.AppendUint64(nil, uint64(len(text))<<32|uint64(size)), packed[:size]...)
	for copies, src := range map[int][]byte{1: packed[:size], 2: slices.Concat(frame, frame)} {
		got := make([]byte, copies*len(text))
		if err := expandHadoopLZ4(got, src); err != nil || !bytes.Equal(got, bytes.Repeat(text, copies)) {
			t.Errorf("%d copies: got %q, %v", copies, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	type footer = *format.FileMetaData
	file := fileOf(t, fromJSON(t, `{"a":1,"b":"x"} {"a":2,"b":"y"}`))
	chunk := func(f footer) *format.ColumnChunk { return &f.RowGroups[0].Columns[1] }
	for want, edit := range map[string]func(footer){
		"is encrypted":                        func(f footer) { f.EncryptionAlgorithm.Value = &format.AesGcmV1{} },
		`"b": its compression (LZO) is not`:   func(f footer) { chunk(f).MetaData.Codec = format.LZO },
		"page cannot be decompressed":         func(f footer) { chunk(f).MetaData.Codec = format.Lz4Raw },
		`"b": its data is in another file`:    func(f footer) { chunk(f).FilePath = "part-0" },
		`"b": the type INTERVAL is not`:       func(f footer) { f.Schema[2].ConvertedType = some(deprecated.Interval) },
		`"a": the type DATE stored as INT64`:  func(f footer) { f.Schema[1].LogicalType.Value = &format.DateType{} },
		`"a": two columns have this name`:     func(f footer) { f.Schema[2].Name = "a" },
		"the column ends before its rows do":  func(f footer) { f.RowGroups[0].NumRows++ },
		"the column has more values than row": func(f footer) { f.NumRows, f.RowGroups[0].NumRows = 1, 1 },
		"it claims 3 rows":                    func(f footer) { f.NumRows++ },
		"outside itself":                      func(f footer) { chunk(f).MetaData.DataPageOffset = 1 << 40 },
	} {
		_, err := read(edited(t, file, edit))
		failsWith(t, err, want)
	}
	for want, text := range map[string]string{"not a Parquet file": "id,name\n", "is encrypted": "PARE\x1c\x1c\x00\x00"} {
		_, err := read([]byte(text))
		failsWith(t, err, want)
	}
	for size := range len(file) {
		if _, err := read(file[:size]); !errors.Is(err, errCutShort) {
			t.Errorf("the first %d bytes: got %v", size, err)
		}
	}
}

func TestDamagedPagesAreNeverMisread(t *testing.T) {
	rows := encode(t, variedRows(6)...)
	file := fileOf(t, rows)
	pages := len(file) - trailerSize - int(binary.LittleEndian.Uint32(file[len(file)-trailerSize:]))
	for i := range pages {
		for _, flip := range []byte{0x01, 0x10, 0x80} {
			file[i] ^= flip
			if got, err := read(file); err == nil && !bytes.Equal(got, rows) {
				t.Errorf("byte %d ^ %#x: got %s", i, flip, toJSON(t, got))
			}
			file[i] ^= flip
		}
	}
}

func TestTextIsNotTakenForParquet(t *testing.T) {
	for _, text := range []string{"PARENT_ID,NAME", "PAR1,PAR2\n", "PAR1\tPAR2", "PARE\r\n1\r\n", "PAR1"} {
		if Starts([]byte(text)) {
			t.Errorf("%q", text)
		}
	}
}

// FuzzReader checks that any bytes give an error or sound rows. The seeds have no checksums, which would hide most changes.
func FuzzReader(f *testing.F) {
	f.Add(fileOf(f, fromJSON(f, `{"a":1.50,"b":[{"c":"x"},{}]} {"b":null}`)))
	for i, compression := range slices.Concat(foreignCodecs, foreignCodecs[:1]) {
		f.Add(withoutChecksums(f, foreignFile(f, variedRows(5), foreign.Compression(compression), foreign.DataPageVersion(1+i/3%2))))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := NewReader(bytes.NewReader(file), int64(len(file)))
		for i := 0; i < 1000 && err == nil; i++ {
			var row []byte
			if row, err = r.Append(nil); err == nil {
				if rest, err := codec.Skip(row); err != nil || len(rest) > 0 {
					t.Fatalf("row %d is not one value: %v", i+1, err)
				}
			}
		}
	})
}

// withoutChecksums overwrites each page's checksum with a zero that takes as many bytes.
func withoutChecksums(t fataler, file []byte) []byte {
	t.Helper()
	for rest := file[len(magic):]; ; {
		var h format.PageHeader
		size, err := unmarshal(rest, &h)
		if err != nil || h.CRC == 0 {
			return file
		}
		sum := binary.AppendVarint(nil, int64(h.CRC))
		copy(rest[bytes.Index(rest, sum):], append(bytes.Repeat([]byte{0x80}, len(sum)-1), 0))
		rest = rest[size+int(h.CompressedPageSize):]
	}
}

func BenchmarkRead(b *testing.B) {
	file := foreignFile(b, sales(benchmarkRows), foreign.Compression(&foreign.Snappy), foreign.DefaultEncodingFor(foreign.ByteArray, &foreign.RLEDictionary))
	var row []byte
	for b.Loop() {
		r, err := NewReader(bytes.NewReader(file), int64(len(file)))
		for err == nil {
			row, err = r.Append(row[:0])
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
	reportRows(b)
}
