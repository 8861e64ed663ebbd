package shuffle

import (
	"cmp"
	"crypto/rand"
	"iter"

	"github.com/grid/grid/internal/jobfile"
)

// An overflow is a temporary file for the values of one key that do not fit in memory, as runs of
// one group each. It reports failures as a source does.
type overflow struct {
	prefix string // of the file's path
	budget int
	err    *error

	out *writer // nil until the first run
	in  *source
}

// add writes a run of one value or more.
func (o *overflow) add(values iter.Seq[[]byte]) {
	if o.out == nil && *o.err == nil {
		*o.err = o.create()
	}
	if *o.err != nil {
		return
	}
	o.out.key(nil)
	for value := range values {
		o.out.value(value)
	}
	*o.err = cmp.Or(*o.err, o.out.endRun())
}

func (o *overflow) create() error {
	file, err := jobfile.Create(o.prefix + rand.Text())
	if err != nil {
		return err
	}
	o.out = newWriter(file, o.budget)
	if file, err = jobfile.Open(file.Name()); err == nil {
		o.in, err = newSource(file, o.err)
	}
	return err
}

func (o *overflow) runs() []Run {
	if o.out == nil || *o.err != nil {
		return nil
	}
	return o.out.output.Runs
}

func (o *overflow) remove() {
	if o.in != nil {
		o.in.close()
	}
	if o.out != nil {
		o.out.discard()
	}
	o.in, o.out = nil, nil
}
