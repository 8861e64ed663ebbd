package shuffle

// A Draft holds back pairs from a sorter, until it is known whether they count.
type Draft[K, V any] struct {
	sorter  *Sorter[K, V]
	emit    func(string, V)
	key     K // keeps Emit's argument off the heap
	encoded []byte
	items   []byte
}

// Draft returns an empty draft.
func (s *Sorter[K, V]) Draft() *Draft[K, V] { return &Draft[K, V]{sorter: s, emit: s.encodedEmitter()} }

// Emit is as the func of [Sorter.Emitter].
func (d *Draft[K, V]) Emit(k K, v V) {
	s := d.sorter
	s.state.enter()
	d.key = k
	d.encoded = s.encodeKey(d.encoded, &d.key)
	value, err := s.values.encode(v)
	s.fail(err)
	d.items = append(appendTag(d.items, keyItem, len(d.encoded)), d.encoded...)
	d.items = append(appendTag(d.items, valueItem, len(value)), value...)
	s.state = idle
}

// Commit passes on the pairs, and returns the sorter's first failure.
func (d *Draft[K, V]) Commit() error {
	for items := d.items; len(items) > 0 && d.sorter.err == nil; {
		var key, value []byte
		key, items = cutItem(items)
		value, items = cutItem(items)
		v, err := d.sorter.values.decode(value)
		if d.sorter.fail(err); err == nil {
			d.emit(asString(key), v)
		}
	}
	d.Discard()
	return d.sorter.err
}

// Discard drops the pairs.
func (d *Draft[K, V]) Discard() { d.items = d.items[:0] }
