package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/codec"
)

// An action is one operation on a record, as a command's arguments or a line of a batch give it.
type action struct {
	Op    string    `json:"op"`
	Cache string    `json:"cache,omitempty"`
	Key   any       `json:"key"`
	Value codec.Raw `json:"value,omitempty"` // the record, the fields to merge, or the operations

	Fields          []string `json:"fields,omitempty"`
	TTL             string   `json:"ttl,omitempty"`
	IfExists        bool     `json:"if_exists,omitempty"`
	IfAbsent        bool     `json:"if_absent,omitempty"`
	Generation      *uint64  `json:"generation,omitempty"`
	GenerationBelow *uint64  `json:"generation_below,omitempty"`
	Prefer          string   `json:"prefer,omitempty"`
}

func (a *action) options() (opts []cache.Option, err error) {
	add := func(given bool, opt cache.Option) {
		if given {
			opts = append(opts, opt)
		}
	}
	add(a.Fields != nil, cache.Select(a.Fields...))
	add(a.Prefer != "", cache.Prefer(a.Prefer))
	add(a.IfExists, cache.IfExists())
	add(a.IfAbsent, cache.IfAbsent())
	if a.Generation != nil {
		add(true, cache.IfGeneration(*a.Generation))
	}
	if a.GenerationBelow != nil {
		add(true, cache.IfGenerationBelow(*a.GenerationBelow))
	}
	ttl, err := ttlOptions(a.TTL)
	return append(opts, ttl...), err
}

func ttlOptions(text string) ([]cache.Option, error) {
	switch d, err := time.ParseDuration(text); {
	case text == "":
		return nil, nil
	case text == "never":
		return []cache.Option{cache.NeverExpire()}, nil
	case text == "keep":
		return []cache.Option{cache.KeepTTL()}, nil
	case err == nil && d > 0:
		return []cache.Option{cache.TTL(d)}, nil
	}
	return nil, fmt.Errorf("TTL %q: want a duration such as 90s or 24h, never, or keep", text)
}

// addTo puts the action into a batch.
func (a *action) addTo(b *cache.Batch[codec.Raw]) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	if takes := a.Op == "put" || a.Op == "merge" || a.Op == "operate"; takes != (len(a.Value) > 0) {
		return errors.New(`put, merge and operate take a "value", and the others none`)
	}
	switch a.Op {
	case "get":
		b.Get(a.Key, opts...)
	case "header":
		b.Header(a.Key, opts...)
	case "put":
		b.Put(a.Key, a.Value, opts...)
	case "delete":
		b.Delete(a.Key, opts...)
	case "touch":
		b.Touch(a.Key, opts...)
	case "merge":
		return a.addMerge(b, opts)
	case "operate":
		ops, err := a.ops()
		b.Operate(a.Key, ops, opts...)
		return err
	default:
		return fmt.Errorf("unknown op %q; use get, header, put, merge, delete, touch or operate", a.Op)
	}
	return nil
}

func (a *action) addMerge(b *cache.Batch[codec.Raw], opts []cache.Option) error {
	members, err := codec.Unmarshal[map[string]codec.Raw](a.Value)
	if err != nil {
		return errors.New("merge takes a JSON object of fields")
	}
	fields := cache.Fields{}
	for name, value := range members {
		fields[name] = value
	}
	b.Merge(a.Key, fields, opts...)
	return nil
}

func (a *action) ops() ([]cache.Op, error) {
	text, _, err := codec.AppendJSON(nil, a.Value)
	if err != nil {
		return nil, err
	}
	return cache.ParseOps(text)
}

// A recordRow is how a record, or what was done to one, is printed.
type recordRow struct {
	Key   any       `json:"key"` // a string, or a list of them
	Value codec.Raw `json:"value,omitempty"`
	cache.Header
	Deleted *bool       `json:"deleted,omitempty"`
	Results []codec.Raw `json:"results,omitempty"`
	Error   string      `json:"error,omitempty"`
}

func newRecordRow(r cache.Record[codec.Raw]) recordRow {
	if len(r.Key) == 1 {
		return recordRow{Key: r.Key[0], Value: r.Value, Header: r.Header}
	}
	return recordRow{Key: r.Key, Value: r.Value, Header: r.Header}
}

func (a *action) row(o cache.Outcome[codec.Raw]) recordRow {
	row := newRecordRow(o.Record)
	for _, result := range o.Results {
		raw, _ := cache.ResultAs[codec.Raw](result) // any value is a Raw
		row.Results = append(row.Results, raw)
	}
	if o.Err != nil {
		row.Error = o.Err.Error()
	} else if a.Op == "delete" {
		row.Deleted = &o.Existed
	}
	return row
}
