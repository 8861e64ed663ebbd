package record

import (
	"bytes"
	"encoding"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/record/sheet"
)

// A jsonDecoder is the JSON library, taught where Grid's values differ from its defaults.
// Each of its hooks returns errors.ErrUnsupported to leave a value to the library.
type jsonDecoder struct {
	options []json.Options
	private map[reflect.Type][]codec.Field // the structs that have unexported fields
}

// newJSONDecoder returns a decoder for values of type t.
func newJSONDecoder(t reflect.Type) *jsonDecoder {
	d := &jsonDecoder{private: map[reflect.Type][]codec.Field{}}
	d.findPrivate(t, map[reflect.Type]bool{})
	hooks := []*json.Unmarshalers{
		json.UnmarshalFromFunc(decodeAny),
		json.UnmarshalFromFunc(decodeWhole[int]),
		json.UnmarshalFromFunc(decodeWhole[int64]),
		json.UnmarshalFromFunc(decodeNumber),
		json.UnmarshalFromFunc(decodeTime),
		json.UnmarshalFromFunc(decodeDuration),
	}
	if len(d.private) > 0 { // this hook is asked about every value, which is slow
		hooks = append(hooks, json.UnmarshalFromFunc(d.decodePrivate))
	}
	d.options = []json.Options{json.JoinOptions(
		json.MatchCaseInsensitiveNames(true),
		jsontext.AllowInvalidUTF8(true), // half of a \u surrogate pair, as cut-off text has
		json.WithUnmarshalers(json.JoinUnmarshalers(hooks...)),
	)}
	return d
}

func (d *jsonDecoder) decode(text string, into any) error {
	return json.Unmarshal(unsafe.Slice(unsafe.StringData(text), len(text)), into, d.options...)
}

// decodeAny keeps integers exact, where the library would make every number a float64.
func decodeAny(dec *jsontext.Decoder, v *any) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if !bytes.ContainsAny(raw, ".eE") {
		if *v, err = strconv.ParseInt(string(raw), 10, 64); err == nil {
			return nil
		}
		if *v, err = strconv.ParseUint(string(raw), 10, 64); err == nil {
			return nil
		}
	}
	if *v, err = strconv.ParseFloat(string(raw), 64); err != nil {
		return fmt.Errorf("%.60s is out of range", raw)
	}
	return nil
}

// decodeWhole also takes 12.0, which is how pandas writes the integers of a column with gaps.
func decodeWhole[N int | int64](dec *jsontext.Decoder, n *N) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	whole, err := sheet.Int(alias(raw), block.DecimalPoint, bitsOf[N]())
	if err != nil {
		return fmt.Errorf("%.60s %w", raw, err)
	}
	*n = N(whole)
	return nil
}

func decodeNumber(dec *jsontext.Decoder, n *stdjson.Number) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	raw, err := dec.ReadValue()
	*n = stdjson.Number(raw)
	return err
}

// decodeTime takes more than strict RFC 3339: a date alone, a space for the T, or no offset.
func decodeTime(dec *jsontext.Decoder, t *time.Time) error {
	return decodeString(dec, t, sheet.YearFirstTime)
}

// decodeDuration takes nanoseconds, as encoding/json writes a duration, or text such as "1h30m".
func decodeDuration(dec *jsontext.Decoder, d *time.Duration) error {
	if dec.PeekKind() != '"' {
		return json.UnmarshalDecode(dec, (*int64)(d))
	}
	return decodeString(dec, d, sheet.Duration)
}

func decodeString[V any](dec *jsontext.Decoder, v *V, parse func(string) (V, error)) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	s := token.String()
	if *v, err = parse(s); err != nil {
		return fmt.Errorf("%s %w", Excerpt(s), err)
	}
	return nil
}

// findPrivate notes the structs within t that have unexported fields.
// Grid fills those everywhere else, but the library would leave them zero.
func (d *jsonDecoder) findPrivate(t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] || readsItself(t) {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		d.findPrivate(t.Elem(), seen)
	case reflect.Struct:
		fields, _ := codec.Fields(t) // NewReader has refused any type for which this fails
		for _, f := range fields {
			if f.Indirect() || !t.FieldByIndex(f.Index).IsExported() { // an embedded pointer may be unexported too
				d.private[t] = fields
			}
			d.findPrivate(f.Type, seen)
		}
	}
}

func (d *jsonDecoder) decodePrivate(dec *jsontext.Decoder, v any) error {
	target := reflect.ValueOf(v)
	fields := d.private[target.Type().Elem()]
	if fields == nil || dec.PeekKind() != '{' {
		return errors.ErrUnsupported
	}
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' {
		err = decodeMember(dec, target.UnsafePointer(), fields)
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func decodeMember(dec *jsontext.Decoder, object unsafe.Pointer, fields []codec.Field) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	i := slices.IndexFunc(fields, func(f codec.Field) bool { return f.Name == name })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f codec.Field) bool { return Fold(f.Name) == Fold(name) })
	}
	if i < 0 {
		return dec.SkipValue()
	}
	return json.UnmarshalDecode(dec, reflect.NewAt(fields[i].Type, fields[i].Reach(object)).Interface())
}

// readsItself reports whether t has a method that says how it is written.
func readsItself(t reflect.Type) bool {
	return implements[encoding.TextUnmarshaler](t) || implements[json.Unmarshaler](t) || implements[json.UnmarshalerFrom](t)
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
