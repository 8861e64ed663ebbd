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

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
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

func foreignFile[T any](t fataler, rows []T, options ...pq.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, pq.Write(&file, rows, options...))
	return file.Bytes()
}

var foreignCodecs = []compress.Codec{&pq.Uncompressed, &pq.Snappy, &pq.Gzip, &pq.Brotli, &pq.Zstd}

func TestEncodingsAndCompression(t *testing.T) {
	rows := variedRows(500)
	for _, compression := range foreignCodecs {
		for version := 1; version <= 2; version++ {
			file := foreignFile(t, rows, pq.Compression(compression), pq.DataPageVersion(version),
				pq.PageBufferSize(1200), pq.MaxRowsPerRowGroup(400))
			if got := rowsOf(t, file); !bytes.Equal(got, encode(t, rows...)) {
				t.Errorf("%v, version %d: got %.500s", compression, version, toJSON(t, got))
			}
		}
	}
}

func TestLogicalTypes(t *testing.T) {
	fixed := func(text string) pq.Value { return pq.FixedLenByteArrayValue([]byte(text)) }
	for _, c := range []struct {
		node  pq.Node
		value pq.Value
		want  string
	}{
		{pq.Int(8), pq.Int32Value(-128), `-128`},
		{pq.Uint(64), pq.Int64Value(-1), `18446744073709551615`},
		{pq.Date(), pq.Int32Value(-1), `"1969-12-31T00:00:00Z"`},
		{pq.Timestamp(pq.Millisecond), pq.Int64Value(-1), `"1969-12-31T23:59:59.999Z"`},
		{pq.Leaf(pq.Int96Type), pq.Int96Value(deprecated.Int96{7, 0, julianEpoch + 1}), `"1970-01-02T00:00:00.000000007Z"`},
		{pq.Time(pq.Millisecond), pq.Int32Value(3_723_500), `"01:02:03.5"`},
		{pq.Time(pq.Microsecond), pq.Int64Value(86_400e6), `"24:00:00"`},
		{pq.Decimal(3, 9, pq.Int32Type), pq.Int32Value(-50), `-0.050`},
		{pq.Decimal(0, 18, pq.Int64Type), pq.Int64Value(12), `12`},
		{pq.Decimal(2, 20, pq.FixedLenByteArrayType(9)), fixed("\xff\x00\x00\x00\x00\x00\x00\x00\x00"), `-184467440737095516.16`},
		{pq.UUID(), fixed("0123456789abcdef"), `"30313233-3435-3637-3839-616263646566"`},
		{pq.Enum(), pq.ByteArrayValue([]byte("RED")), `"RED"`},
		{pq.JSON(), pq.ByteArrayValue([]byte("[1]")), `"[1]"`},
	} {
		var file bytes.Buffer
		w := pq.NewWriter(&file, pq.NewSchema("", pq.Group{"v": c.node}))
		_, err := w.WriteRows([]pq.Row{{c.value.Level(0, 0, 0)}})
		check(t, errors.Join(err, w.Close()))
		if got := toJSON(t, rowsOf(t, file.Bytes())); got != `{"v":`+c.want+`}` {
			t.Errorf("%v: got %s, want %s", c.node.Type(), got, c.want)
		}
	}
}

func TestFloat16(t *testing.T) {
	for half, want := range map[uint16]string{0x3e00: "1.5", 0xfbff: "-65504", 1: "5.9604645e-8", 0x8000: "-0", 0x7c00: `"+Inf"`, 0x7e00: `"NaN"`} {
		value, err := fromFloat16(nil, pq.FixedLenByteArrayValue(binary.LittleEndian.AppendUint16(nil, half)))
		if got := toJSON(t, value); err != nil || got != want {
			t.Errorf("%#x: got %s, %v; want %s", half, got, err, want)
		}
	}
}

// edited returns the file with another footer.
func edited(t *testing.T, file []byte, edit func(*format.FileMetaData)) []byte {
	t.Helper()
	f, err := openFile(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	edit(f.Metadata())
	data, err := thrift.Marshal(new(thrift.CompactProtocol), f.Metadata())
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
			f.Schema[1].ConvertedType, f.Schema[2].Name = thrift.New(deprecated.List), c.repeated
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

func TestWideDeltasOfDuckDB(t *testing.T) {
	type row struct {
		N int32 `parquet:"n,delta"`
	}
	fromDuckDB := pq.CreatedBy("DuckDB", "v1", "")
	if got := toJSON(t, rowsOf(t, foreignFile(t, []row{{0}, {math.MaxInt32}}, fromDuckDB))); got != `{"n":0} {"n":2147483647}` {
		t.Errorf("got %s", got)
	}
	_, err := read(foreignFile(t, []row{{-1}, {math.MaxInt32}}, fromDuckDB))
	failsWith(t, err, `column "n": DuckDB's PARQUET_VERSION v2`)
}

func TestRefusals(t *testing.T) {
	type footer = *format.FileMetaData
	file := fileOf(t, fromJSON(t, `{"a":1,"b":"x"} {"a":2,"b":"y"}`))
	chunk := func(f footer) *format.ColumnChunk { return &f.RowGroups[0].Columns[1] }
	for want, edit := range map[string]func(footer){
		"is encrypted":                        func(f footer) { f.EncryptionAlgorithm.Value = &format.AesGcmV1{} },
		`"b": its compression (LZO) is not`:   func(f footer) { chunk(f).MetaData.Codec = format.LZO },
		"compression (LZ4_RAW) is not":        func(f footer) { chunk(f).MetaData.Codec = format.Lz4Raw },
		`"b": its data is in another file`:    func(f footer) { chunk(f).FilePath = "part-0" },
		`"b": the type INTERVAL is not`:       func(f footer) { f.Schema[2].ConvertedType = thrift.New(deprecated.Interval) },
		`"a": the type DATE stored as INT64`:  func(f footer) { f.Schema[1].LogicalType.Value = &format.DateType{} },
		`"a": two columns have this name`:     func(f footer) { f.Schema[2].Name = "a" },
		"the column ends before its rows do":  func(f footer) { f.RowGroups[0].NumRows++ },
		"the column has more values than row": func(f footer) { f.NumRows, f.RowGroups[0].NumRows = 1, 1 },
		"it claims 3 rows":                    func(f footer) { f.NumRows++ },
		`"b": the file is damaged`:            func(f footer) { chunk(f).MetaData.Codec = format.Snappy },
		"damaged: DECIMAL must be": func(f footer) {
			f.Schema[1].Type.V, f.Schema[1].LogicalType.Value = format.Double, &format.DecimalType{}
		}, // a panic
		`"b": the file is damaged: the column`: func(f footer) { chunk(f).MetaData.DictionaryPageOffset = 1 << 40 },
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
	const trailerSize = 8 // the footer's length, and the magic number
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

func BenchmarkRead(b *testing.B) {
	file := foreignFile(b, sales(benchmarkRows), pq.Compression(&pq.Snappy), pq.DefaultEncodingFor(pq.ByteArray, &pq.RLEDictionary))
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
