package duck

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"
	"pgregory.net/rapid"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

func columnsOf(kinds ...column.Kind) (columns []column.Column) {
	for i, kind := range kinds {
		columns = append(columns, column.Column{Name: fmt.Sprint("c", i), Type: column.Type{Kind: kind}})
	}
	return columns
}

func fixed(page []byte) func() iter.Seq2[[]byte, error] {
	return func() iter.Seq2[[]byte, error] { return codec.Blocks(page) }
}

func wantRoundTrip(t rapid.TB, db *DB, c *Conn, columns []column.Column, rows []byte) {
	t.Helper()
	source, release := db.Feed(columns, 1, fixed(rows))
	defer release()
	gotColumns, got, err := query(c, "FROM "+source+" AS fed", nil)
	must(t, err)
	if !reflect.DeepEqual(gotColumns, columns) || !bytes.Equal(got, rows) {
		t.Fatalf(" got %s: %.999s\nwant %s: %.999s", column.Declare(gotColumns), show(t, got), column.Declare(columns), show(t, rows))
	}
}

func TestRoundTripOfExtremes(t *testing.T) {
	db, c := open(t)
	all, err := c.Describe(t.Context(), "SELECT * EXCLUDE (geometry) FROM test_all_types()", nil)
	must(t, err)
	var names []string
	for _, c := range all {
		if !c.Type.Holds(column.Other) {
			names = append(names, column.Quote(c.Name))
		}
	}
	for _, sql := range []string{
		"SELECT " + strings.Join(names, ", ") + " FROM test_all_types()",
		"SELECT to_months(-2147483648) + to_days(-2147483648) + to_microseconds(-9223372036854775807) a",
		"SELECT to_months(2147483647) + to_days(2147483647) + to_microseconds(9223372036854775807) a",
		"SELECT to_microseconds(-9223372036854775807 - 1) a",
		"SELECT repeat(range::VARCHAR, 1_000_000) a FROM range(10)",
		"SELECT [if(i % 7 = 0, NULL, {s: repeat('x', i % 30), l: [i, NULL]}) FOR i IN range(range * 999)] a FROM range(9)",
	} {
		t.Run("", func(t *testing.T) {
			columns, rows, err := query(c, sql, nil)
			must(t, err)
			wantRoundTrip(t, db, c, columns, rows)
		})
	}
}

func TestRoundTrip(t *testing.T) {
	db, c := open(t)
	rapid.Check(t, func(t *rapid.T) {
		columns := drawColumns(t, 3)
		var rows []byte
		for range rapid.IntRange(0, 5).Draw(t, "rows") {
			rows = msgp.AppendArrayHeader(rows, uint32(len(columns)))
			for _, c := range columns {
				rows = drawCell(t, rows, c.Type)
			}
		}
		wantRoundTrip(t, db, c, columns, bytes.Repeat(rows, rapid.SampledFrom([]int{1, 1, 1100}).Draw(t, "copies")))
	})
}

func drawColumns(t *rapid.T, depth int) (columns []column.Column) {
	names := rapid.SampledFrom([]string{"a", "B", `"`, "select", "é", "É", "x y", "a.b", "$2", "%s"})
	for _, name := range rapid.SliceOfNDistinct(names, 1, 4, rapid.ID).Draw(t, "names") {
		columns = append(columns, column.Column{Name: name, Type: drawType(t, depth)})
	}
	return columns
}

func drawType(t *rapid.T, depth int) column.Type {
	switch shape := rapid.IntRange(0, 5).Draw(t, "shape"); {
	case shape == 3:
		width := rapid.IntRange(1, decimalDigits).Draw(t, "width")
		return column.Type{Kind: column.Decimal, Width: width, Scale: rapid.IntRange(0, width).Draw(t, "scale")}
	case shape == 4 && depth > 0:
		return column.Type{Kind: column.List, Elem: new(drawType(t, depth-1))}
	case shape == 5 && depth > 0:
		return column.Type{Kind: column.Struct, Fields: drawColumns(t, depth-1)}
	default:
		kinds := append(slices.Sorted(maps.Keys(scalarIDs)), column.JSON)
		return column.Type{Kind: rapid.SampledFrom(kinds).Draw(t, "kind")}
	}
}

var (
	integerRanges = map[column.Kind][2]int64{
		column.TinyInt: {math.MinInt8, math.MaxInt8}, column.UTinyInt: {0, math.MaxUint8},
		column.SmallInt: {math.MinInt16, math.MaxInt16}, column.USmallInt: {0, math.MaxUint16},
		column.Integer: {math.MinInt32, math.MaxInt32}, column.UInteger: {0, math.MaxUint32},
		column.BigInt: {math.MinInt64, math.MaxInt64},
	}
	textPatterns = map[column.Kind]string{
		column.Varchar:  `(?s)\x00?.{0,30}`,
		column.JSON:     `null|1\.50|"é"| \{"b": \[\], "a": 1\}`,
		column.Date:     `-?infinity|[1-9]\d{3,5}-0[1-9]-1\d( \(BC\))?`,
		column.Time:     `24:00:00|[01]\d:[0-5]\d:[0-5]\d(\.\d{0,5}[1-9])?`,
		column.Interval: `(-?[2-9] years )?(-?1 day )?-?[1-9]\d{1,5}:[0-5]\d:[0-5]\d(\.\d{0,5}[1-9])?`,
		column.UUID:     `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
	}
)

func drawCell(t *rapid.T, dst []byte, typ column.Type) []byte {
	if rapid.IntRange(0, 4).Draw(t, "null") == 4 {
		return msgp.AppendNil(dst)
	}
	if limits, ok := integerRanges[typ.Kind]; ok {
		return codec.AppendInt(dst, rapid.Int64Range(limits[0], limits[1]).Draw(t, "integer"))
	}
	if pattern, ok := textPatterns[typ.Kind]; ok {
		return msgp.AppendString(dst, rapid.StringMatching(pattern).Draw(t, "text"))
	}
	switch typ.Kind {
	case column.Boolean:
		return msgp.AppendBool(dst, rapid.Bool().Draw(t, "boolean"))
	case column.UBigInt:
		return msgp.AppendUint64(dst, rapid.Uint64().Draw(t, "integer"))
	case column.HugeInt, column.Decimal:
		return drawDecimal(t, dst, cmp.Or(typ.Width, decimalDigits), typ.Scale)
	case column.Float:
		return msgp.AppendFloat32(dst, rapid.Float32().Draw(t, "float"))
	case column.Double:
		return msgp.AppendFloat64(dst, math.Float64frombits(rapid.Uint64().Draw(t, "bits")))
	case column.Blob:
		return msgp.AppendBytes(dst, rapid.SliceOfN(rapid.Byte(), 0, 30).Draw(t, "blob"))
	case column.Timestamp, column.TimestampTZ:
		return msgp.AppendTimeExt(dst, time.UnixMicro(rapid.Int64Range(-9e18, 9e18).Draw(t, "micros")))
	case column.TimestampNS:
		return msgp.AppendTimeExt(dst, time.Unix(0, rapid.Int64Range(-9e18, 9e18).Draw(t, "nanos")))
	case column.List:
		length := rapid.Uint32Range(0, 4).Draw(t, "length")
		dst = msgp.AppendArrayHeader(dst, length)
		for range length {
			dst = drawCell(t, dst, *typ.Elem)
		}
		return dst
	default:
		dst = msgp.AppendMapHeader(dst, uint32(len(typ.Fields)))
		for _, f := range typ.Fields {
			dst = drawCell(t, msgp.AppendString(dst, f.Name), f.Type)
		}
		return dst
	}
}

func drawDecimal(t *rapid.T, dst []byte, width, scale int) []byte {
	digits := rapid.StringMatching(fmt.Sprintf(`-?\d{%d}`, rapid.IntRange(1, width).Draw(t, "size"))).Draw(t, "digits")
	n, _ := new(big.Rat).SetString(fmt.Sprintf("%s.0e-%d", digits, scale))
	return codec.AppendDecimal(dst, []byte(n.FloatString(scale)))
}

func TestFeedRefusesMalformedRows(t *testing.T) {
	db, c := open(t)
	integer := column.Type{Kind: column.Integer}
	decimal := column.Type{Kind: column.Decimal, Width: 4, Scale: 2}
	record := column.Type{Kind: column.Struct, Fields: columnsOf(column.Integer)}
	for _, test := range []struct {
		typ         column.Type
		row         []byte
		class, part string
	}{
		{integer, fromJSON(t, `[1,2]`), classInput, "not an array of 1"},
		{integer, fromJSON(t, `[300]`)[:2], classInput, `column "a"`},
		{integer, fromJSON(t, `["1"]`), classInput, `"1" is not a value of the type INTEGER`},
		{integer, fromJSON(t, `[2147483648]`), classInput, "2147483648"},
		{column.Type{Kind: column.UBigInt}, fromJSON(t, `[-1]`), classInput, "-1"},
		{column.Type{Kind: column.HugeInt}, fromJSON(t, `[170141183460469231731687303715884105728]`), classInput, "HUGEINT"},
		{column.Type{Kind: column.Float}, fromJSON(t, `[1e300]`), classInput, "FLOAT"},
		{decimal, fromJSON(t, `[100.00]`), classInput, "100.00"},
		{decimal, fromJSON(t, `[1.230]`), classInput, "1.230"},
		{record, fromJSON(t, `[{"b":1}]`), classInput, `"c0" is missing`},
		{column.Type{Kind: column.Varchar}, []byte("\x91\xa1\xff"), classInput, "UTF-8"},
		{column.Type{Kind: column.TimestampNS}, fromJSON(t, `["2300-01-01T00:00:00Z"]`), classInput, "2300"},
		{column.Type{Kind: column.Date}, fromJSON(t, `["2020-02-30"]`), "Conversion", "2020-02-30"},
		{column.Type{Kind: column.JSON}, fromJSON(t, `["{"]`), "Conversion", "JSON"},
		{other("BIT"), nil, classUnsupported, "BIT"},
	} {
		source, release := db.Feed([]column.Column{{Name: "a", Type: test.typ}}, 1, fixed(test.row))
		_ = wantError(t, c.Exec(t.Context(), "FROM "+source, nil), test.class, test.part)
		release()
	}
}

func TestFeedFailsWithItsOwnError(t *testing.T) {
	db, c := open(t)
	lost := errors.New("a node was lost")
	source, release := db.Feed(columnsOf(column.Integer), 1, func() iter.Seq2[[]byte, error] {
		return func(yield func([]byte, error) bool) {
			_ = yield(bytes.Repeat(fromJSON(t, "[1]"), 5000), nil) && yield(nil, lost)
		}
	})
	exec(t, c, "CREATE TABLE t (a INT)")
	if err := c.Exec(t.Context(), "INSERT INTO t FROM "+source, nil); err != lost {
		t.Errorf("got %v", err)
	}
	wantRows(t, c, "SELECT count(*) FROM t", "[0]")
	release()
	_ = wantError(t, c.Exec(t.Context(), "FROM "+source, nil), "Binder", "released")
}

func TestFeedStopsWithItsQuery(t *testing.T) {
	db, c := open(t)
	page := bytes.Repeat(fromJSON(t, "[1]"), 1000)
	var reading atomic.Int32
	source, release := db.Feed(columnsOf(column.Integer), 1, func() iter.Seq2[[]byte, error] {
		return func(yield func([]byte, error) bool) {
			reading.Add(1)
			defer reading.Add(-1)
			for yield(page, nil) {
			}
		}
	})
	defer release()
	for _, sql := range []string{"FROM " + source + " LIMIT 1", "FROM " + source, "SELECT error(c0::TEXT) FROM " + source} {
		_ = c.Query(t.Context(), sql, nil, func([]column.Column, []byte) error { return io.EOF })
		if reading.Load() != 0 {
			t.Errorf("%s: the feed is still being read", sql)
		}
	}
}

func TestFeedIsReadConcurrently(t *testing.T) {
	db, _ := open(t)
	source, release := db.Feed(columnsOf(column.Integer, column.Date), 5000, fixed(bytes.Repeat(fromJSON(t, `[2,"2020-1-2"]`), 5000)))
	defer release()
	var readers sync.WaitGroup
	for range 4 {
		c := connect(t, db)
		readers.Go(func() {
			wantRows(t, c, "SELECT sum(c0), max(c1) FROM (FROM "+source+" UNION ALL FROM "+source+")", `[20000,"2020-01-02"]`)
		})
	}
	readers.Wait()
}
