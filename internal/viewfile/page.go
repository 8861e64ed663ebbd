package viewfile

import (
	"errors"
	"fmt"
)

// ErrMalformed reports data that is not a run of whole entries.
var ErrMalformed = errors.New("malformed view data")

// A Page is a run of whole entries, with the moment at which to read them.
type Page struct {
	Data     []byte `json:"data"`
	Position uint64 `json:"position"`
	Now      int64  `json:"now"`

	err error `json:"-"`
}

// Next sets r to the next live record and reports whether there was one; when
// there is none, check [Page.Err]. The record aliases Data. Next consumes Data
// from the front, so read a copy of the Page to keep the original.
func (p *Page) Next(r *Record) bool {
	for len(p.Data) > 0 {
		e := Entry(p.Data)
		size, ok := e.whole()
		if !ok {
			p.err = cutShort(size, int64(len(e)))
			return false
		}
		p.Data = p.Data[size:]
		if e.supersededAt() <= p.Position {
			continue
		}
		e.Decode(r)
		if !r.Expired(p.Now) || p.Now == 0 {
			return true
		}
	}
	return false
}

// Err returns [ErrMalformed] if Next stopped before the end of the page.
func (p *Page) Err() error {
	return p.err
}

// Append copies r to the end of the page. A page whose Position and Now are
// zero shows every record appended to it.
func (p *Page) Append(r *Record) {
	p.Data = AppendEntry(p.Data, r)
}

func cutShort(size int, left int64) error {
	return fmt.Errorf("%w: an entry needs %d bytes, but %d are left", ErrMalformed, size, left)
}
