package stream

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// The external names of what a message has besides its fields.
const (
	subjectField  = "_subject"
	sequenceField = "_sequence"
	timeField     = "_time"
)

func inBody(f object.Field) bool {
	return f.External != subjectField && f.External != sequenceField && f.External != timeField
}

// A format is how a message's body is written.
type format string

const (
	jsonFormat    format = "json"
	msgpackFormat format = "msgpack"
)

func (f format) decode(body []byte) (codec.Raw, error) {
	if f == jsonFormat {
		return codec.FromJSON[codec.Raw](body)
	}
	rest, err := codec.Skip(body)
	if err == nil && len(rest) > 0 {
		err = errors.New("bytes follow the value")
	}
	if err != nil {
		return nil, fmt.Errorf("not valid msgpack: %w", err)
	}
	return body, nil
}

// A decoder turns messages into rows. It is for one goroutine.
type decoder struct {
	format    format
	fields    []object.Field
	needsBody bool

	record  source.Record
	scratch []byte
}

func newDecoder(f format, fields []object.Field) *decoder {
	return &decoder{format: f, fields: fields, needsBody: slices.ContainsFunc(fields, inBody)}
}

// messages returns a batch that shares no memory with the next.
func (dec *decoder) messages(batch []delivery) []source.Message {
	messages := make([]source.Message, len(batch))
	rows := make([]byte, 0, len(batch)*min(len(batch[0].data)+8, 256))
	for i := range batch {
		d := &batch[i]
		messages[i] = source.Message{Position: d.position, Subject: d.subject, Data: d.data}
		if longer, err := dec.appendRow(rows, d); err != nil {
			messages[i].Err = err
		} else {
			messages[i].Row, rows = slices.Clip(longer[len(rows):]), longer
		}
	}
	return messages
}

func (dec *decoder) appendRow(dst []byte, d *delivery) (out []byte, err error) {
	if dec.needsBody {
		var body codec.Raw
		if body, err = dec.format.decode(d.data); err == nil {
			err = dec.record.Reset(body)
		}
	}
	dst = msgp.AppendArrayHeader(dst, uint32(len(dec.fields)))
	for i := 0; i < len(dec.fields) && err == nil; i++ {
		dst, err = dec.appendCell(dst, &dec.fields[i], d)
	}
	return dst, err
}

func (dec *decoder) appendCell(dst []byte, f *object.Field, d *delivery) ([]byte, error) {
	switch f.External {
	case subjectField:
		dec.scratch = msgp.AppendString(dec.scratch[:0], d.subject)
	case sequenceField:
		dec.scratch = msgp.AppendUint64(dec.scratch[:0], d.position)
	case timeField:
		dec.scratch = msgp.AppendTimeExt(dec.scratch[:0], d.time)
	default:
		return dec.record.AppendCell(dst, f)
	}
	return source.AppendField(dst, f, dec.scratch)
}
