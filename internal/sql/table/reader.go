package table

import (
	"bytes"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
)

// A Reader turns records into rows. It is for one goroutine.
type Reader struct {
	schema   *Schema
	fitter   fitter
	sources  []source
	fields   map[string]*field // by folded name
	needsKey bool

	// Most records list their fields as the last one did, which spares looking them up.
	// All positions past maxFields share the last guess.
	recent []guess

	serial uint64       // of the present record
	key    affinity.Key // of the present record
	flaw   flaw         // that spoils all of its fields
}

// A source is how to fill one cell of each row.
type source struct {
	*Column
	index int
	role  role
	part  int
	field *field
}

// A field is what the record with a serial number holds under a name.
type field struct {
	value
	serial uint64
	twice  bool
}

// A guess is the name last seen at a position in a record, and its field, if that is wanted.
type guess struct {
	name  []byte // encoded
	field *field
}

// Reader returns a reader of rows that have these columns.
func (s *Schema) Reader(columns []int) *Reader {
	r := &Reader{schema: s, fitter: fitter{declared: !s.Inferred()}, fields: map[string]*field{}, sources: make([]source, len(columns))}
	for i, col := range columns {
		src := source{Column: &s.Columns[col], index: col, role: s.role(col)}
		src.part, _ = s.Part(col)
		if src.role == fieldRole || src.role == partRole {
			name := fold(src.Source())
			if r.fields[name] == nil {
				r.fields[name] = new(field)
			}
			src.field = r.fields[name]
		}
		r.needsKey = r.needsKey || src.role == partRole || src.role == keyRole
		r.sources[i] = src
	}
	return r
}

// Append appends a record's row. The cell of a misfit is NULL, and must not be taken for one.
func (r *Reader) Append(dst []byte, partition int, record *cacheop.State) ([]byte, []Misfit) {
	r.serial++
	if len(r.fields) > 0 {
		r.flaw = r.scan(record.Value)
	}
	if r.needsKey {
		r.key = r.schema.Cache.AppendKey(r.key[:0], record.Key)
	}
	var misfits []Misfit
	dst = msgp.AppendArrayHeader(dst, uint32(len(r.sources)))
	for i := range r.sources {
		src := &r.sources[i]
		out, flaw := r.appendCell(dst, src, partition, record)
		if flaw != sound {
			out, misfits = msgp.AppendNil(dst), append(misfits, r.misfit(src, flaw, record))
		}
		dst = out
	}
	return dst, misfits
}

// scan finds the wanted fields of a record.
func (r *Reader) scan(record []byte) flaw {
	var head codec.Token
	rest, err := head.Read(record)
	if err != nil || head.Kind != codec.Map {
		return notMap
	}
	var unwanted value
	for at := range head.Len() {
		if at >= len(r.recent) || !bytes.HasPrefix(rest, r.recent[at].name) {
			if at = min(at, maxFields); !r.learn(at, rest) {
				return notMap
			}
		}
		g, into := &r.recent[at], &unwanted
		if f := g.field; f != nil {
			f.twice, f.serial, into = f.serial == r.serial, r.serial, &f.value
		}
		var ok bool
		if rest, ok = into.read(rest[len(g.name):]); !ok {
			return notMap
		}
	}
	return sound
}

// learn makes the name at the front of src the guess for a position.
func (r *Reader) learn(at int, src []byte) (ok bool) {
	var name value
	if _, ok = name.read(src); !ok {
		return false
	}
	if at == len(r.recent) {
		r.recent = append(r.recent, guess{})
	}
	r.recent[at] = guess{append(r.recent[at].name[:0], name.raw...), r.lookUp(&name)}
	return true
}

// lookUp returns the field for the key of a map's entry, or nil if it is not wanted.
func (r *Reader) lookUp(name *value) *field {
	if name.Kind != codec.String {
		return nil
	}
	return r.fields[string(appendFolded(make([]byte, 0, 64), name.Data))]
}

func (r *Reader) appendCell(dst []byte, src *source, partition int, record *cacheop.State) ([]byte, flaw) {
	switch src.role {
	case fieldRole:
		return r.appendField(dst, src)
	case partRole, keyRole:
		return r.appendKey(dst, src)
	case valRole:
		v, ok := parse(record.Value)
		if ok {
			dst, ok = r.fitter.appendCell(dst, &src.Type, &v)
		}
		return dst, badValue.unless(ok)
	case generationRole:
		return codec.AppendInt(dst, int64(record.Generation)), sound
	case expiresRole:
		return codec.AppendInt(dst, record.Expires), sound
	case partitionRole:
		return codec.AppendInt(dst, int64(partition)), sound
	case entryRole:
		return msgp.AppendString(dst, record.Key), sound
	}
	return msgp.AppendBytes(dst, record.Value), sound
}

func (r *Reader) appendField(dst []byte, src *source) ([]byte, flaw) {
	switch f := src.field; {
	case r.flaw != sound:
		return dst, r.flaw
	case f.serial == r.serial && f.twice:
		return dst, ambiguous
	case f.serial != r.serial || f.null():
		return msgp.AppendNil(dst), missing.unless(!src.NotNull)
	}
	dst, ok := r.fitter.appendCell(dst, &src.Type, &src.field.value)
	return dst, badField.unless(ok)
}

func (r *Reader) appendKey(dst []byte, src *source) ([]byte, flaw) {
	if len(r.key) != r.schema.Parts() {
		return dst, badKey
	}
	if src.role == keyRole && len(r.key) > 1 {
		return appendParts(dst, src.Type.Elem, r.key)
	}
	out, ok := appendPart(dst, &src.Type, r.key[src.part])
	switch f := src.field; {
	case !ok:
		return dst, badKey
	case f == nil || f.serial != r.serial || r.flaw != sound:
		return out, sound
	case f.twice:
		return dst, ambiguous
	}
	return out, disagrees.unless(agrees(&src.field.value, &src.Type, r.key[src.part], out[len(dst):]))
}

func appendParts(dst []byte, t *column.Type, key affinity.Key) ([]byte, flaw) {
	dst = msgp.AppendArrayHeader(dst, uint32(len(key)))
	for _, part := range key {
		var ok bool
		if dst, ok = appendPart(dst, t, part); !ok {
			return dst, badKey
		}
	}
	return dst, sound
}
