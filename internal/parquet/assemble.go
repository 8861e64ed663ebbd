package parquet

import (
	"fmt"
	"slices"

	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/block"
	"github.com/grid/grid/internal/limit"
)

// maxBlock stops a row that a small file expands without end. The rows before it take up to a block.
const maxBlock = block.TargetSize + limit.Value

var errRowTooLarge = fmt.Errorf("the row is larger than the limit of %d MiB; split it into several", limit.Value>>20)

// A part puts one value of a row together from the columns below it.
type part interface {
	// appendTo appends the value as msgpack. It must start at the repetition level rep in every column.
	appendTo(dst []byte, rep int) ([]byte, error)
}

// skipAbsent reports whether n is null or has no repetitions here, and if so steps over the mark of that in its columns.
func (n *node) skipAbsent(rep int) (bool, error) {
	absent := levels{rep, n.def - 1}
	if at, err := n.columns[0].peek(); err != nil || at != absent {
		return false, err
	}
	for _, c := range n.columns {
		if err := c.skip(absent); err != nil {
			return false, err
		}
	}
	return true, nil
}

// An optional is a group that may be null.
type optional struct {
	*node
	value part
}

func (o *optional) appendTo(dst []byte, rep int) ([]byte, error) {
	if absent, err := o.skipAbsent(rep); absent || err != nil {
		return msgp.AppendNil(dst), err
	}
	return o.value.appendTo(dst, rep)
}

// A list is the repetitions of a node. If its element is an entry, it is a map.
type list struct {
	*node
	element part
}

func (l *list) appendTo(dst []byte, rep int) ([]byte, error) {
	start, count := len(dst), uint32(0)
	dst = append(dst, 0)
	empty, err := l.skipAbsent(rep)
	for more := !empty; more && err == nil; count++ {
		if dst, err = l.element.appendTo(dst, rep); err == nil {
			rep = l.rep
			more, err = l.continues(dst)
		}
	}
	if err != nil {
		return nil, err
	}
	var room [5]byte
	if _, isMap := l.element.(entry); isMap {
		return setHeader(dst, start, msgp.AppendMapHeader(room[:0], count)), nil
	}
	return setHeader(dst, start, msgp.AppendArrayHeader(room[:0], count)), nil
}

func (l *list) continues(dst []byte) (bool, error) {
	if len(dst) > maxBlock {
		return false, inColumn(l.path, errRowTooLarge)
	}
	first := l.columns[0]
	if first.done() {
		return false, nil
	}
	at, err := first.peek()
	return at.rep == l.rep, err
}

// setHeader puts a header in place of the one byte that was kept for it.
func setHeader(dst []byte, at int, header []byte) []byte {
	if len(header) == 1 {
		dst[at] = header[0]
		return dst
	}
	return slices.Replace(dst, at, at+1, header...)
}

type entry struct{ key, value part }

func (e entry) appendTo(dst []byte, rep int) ([]byte, error) {
	dst, err := e.key.appendTo(dst, rep)
	if err != nil {
		return nil, err
	}
	return e.value.appendTo(dst, rep)
}

// An object is a group of named fields.
type object struct{ members []member }

type member struct {
	key     []byte // the encoded name
	value   part
	omitted bool // see notes
}

func (o *object) appendTo(dst []byte, rep int) (_ []byte, err error) {
	start, count := len(dst), uint32(len(o.members))
	dst = append(dst, 0)
	for i := range o.members {
		m, before := &o.members[i], len(dst)
		if dst, err = m.value.appendTo(append(dst, m.key...), rep); err != nil {
			return nil, err
		}
		if m.omitted && msgp.IsNil(dst[before+len(m.key):]) {
			dst, count = dst[:before], count-1
		}
	}
	var room [5]byte
	return setHeader(dst, start, msgp.AppendMapHeader(room[:0], count)), nil
}
