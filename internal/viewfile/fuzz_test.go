package viewfile

import (
	"errors"
	"reflect"
	"testing"
)

// FuzzPage holds that any bytes read the same as a page and as a file, and that the records which
// they give survive being written again.
func FuzzPage(f *testing.F) {
	sound := pageOf(Record{Key: "a", Value: []byte{1}, Generation: 1}, Record{Key: "b.c", Value: []byte("text"), Generation: 2, Expires: 5}).Data
	f.Add(sound, uint64(2), int64(4))
	f.Add(sound, uint64(0), int64(5))
	f.Add(sound[:len(sound)-1], uint64(2), int64(0))
	f.Fuzz(func(t *testing.T, data []byte, position uint64, now int64) {
		page := Page{Data: data, Position: position, Now: now}
		records := drain(&page)
		if err := page.Err(); (err == nil) != (len(page.Data) == 0) || (err != nil && !errors.Is(err, ErrMalformed)) {
			t.Fatalf("%d bytes are left, and the error is %v", len(page.Data), err)
		}
		again := pageOf(records...)
		if got := drain(&again); !reflect.DeepEqual(got, records) {
			t.Fatalf("%+v were written, and read as %+v", records, got)
		}
		snapshot := snapshotOf(t, data, len(data))
		snapshot.Position, snapshot.Now = position, now
		got, err := readAll(snapshot)
		if (err == nil) != (page.Err() == nil) || (err == nil && len(got)+len(records) > 0 && !reflect.DeepEqual(got, records)) {
			t.Fatalf("the file gives %+v (%v), and the page %+v (%v)", got, err, records, page.Err())
		}
	})
}
