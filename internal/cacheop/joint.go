package cacheop

import (
	"context"

	"github.com/grid/grid/internal/viewfile"
)

// A JointScan reads one partition of several caches in a single true state, so that it sees a
// transaction over them whole or not at all. Once it has begun, no change to them affects it.
type JointScan struct {
	backend Backend
	scan    Scan
}

// BeginJointScan fixes the state. The caches must be of one namespace, and all replicated or none.
// A content that its cache no longer has reads as empty, so the caller must then make sure that
// the catalog still has them all.
func BeginJointScan(ctx context.Context, b Backend, caches []Info, partition int) (*JointScan, error) {
	scan := Scan{Cache: caches[0].Ref(), Partition: partition}
	for i := range caches {
		scan.Contents = append(scan.Contents, caches[i].Content)
	}
	reply, err := b.Call(ctx, &Call{Scan: &scan})
	if err != nil {
		return nil, err
	}
	scan.Contents, scan.Cursor = nil, reply.Cursor
	return &JointScan{b, scan}, nil
}

// More reports whether there is another page.
func (j *JointScan) More() bool { return j.scan.Cursor != Cursor{} }

// Next returns a page, and the content that it is of. After an error the scan can only be closed.
func (j *JointScan) Next(ctx context.Context) (content string, page viewfile.Page, err error) {
	reply, err := j.backend.Call(ctx, &Call{Scan: &j.scan})
	if err == nil {
		j.scan.Cursor = reply.Cursor
	}
	return reply.Content, reply.Page, err
}

// Close frees what the node holds for a scan that was not read to its end.
func (j *JointScan) Close(ctx context.Context) { j.scan.abandon(ctx, j.backend) }
