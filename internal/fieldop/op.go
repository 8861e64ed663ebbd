package fieldop

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/grid/grid/internal/codec"
)

// An Op is one operation on one field. Its Kind decides which of the other members it takes.
type Op struct {
	Kind  Kind   `json:"op"`
	Field string `json:"field,omitempty"` // empty for a record that is a scalar or a list

	Key   codec.Raw `json:"key,omitempty"`
	Value codec.Raw `json:"value,omitempty"`
	From  codec.Raw `json:"from,omitempty"` // the least key or value of a range; open if absent or nil
	To    codec.Raw `json:"to,omitempty"`   // the least one beyond it; likewise

	Index      *int `json:"index,omitempty"`
	Rank       *int `json:"rank,omitempty"`
	Count      *int `json:"count,omitempty"` // of a range that starts at Index or Rank; nil for all
	Descending bool `json:"descending,omitempty"`
}

// A Kind names an operation, as it is written in JSON.
type Kind string

// The kinds of operation. ListGet, ListRemove, MapGet and MapRemove are completed by [Kind.By].
const (
	Get     Kind = "get"
	Set     Kind = "set"
	Add     Kind = "add"
	Append  Kind = "append"
	Prepend Kind = "prepend"

	ListAppend    Kind = "list-append"
	ListInsert    Kind = "list-insert"
	ListSet       Kind = "list-set"
	ListIncrement Kind = "list-increment"
	ListPop       Kind = "list-pop"
	ListPopRange  Kind = "list-pop-range"
	ListSize      Kind = "list-size"
	ListSort      Kind = "list-sort"
	ListGet       Kind = "list-get"
	ListRemove    Kind = "list-remove"

	MapPut       Kind = "map-put"
	MapIncrement Kind = "map-increment"
	MapSize      Kind = "map-size"
	MapGet       Kind = "map-get"
	MapRemove    Kind = "map-remove"
)

// By returns the kind of operation that gets or removes what s selects.
func (k Kind) By(s Selector) Kind { return k + "-by-" + Kind(s) }

// A members is a set of the optional members of an [Op].
type members uint16

const (
	hasField members = 1 << iota
	hasKey
	hasValue
	hasFrom
	hasTo
	hasIndex
	hasRank
	hasCount
	hasDescending
)

var memberNames = [...]string{"field", "key", "value", "from", "to", "index", "rank", "count", "descending"}

func (m members) String() string {
	var names []string
	for ; m != 0; m &= m - 1 {
		names = append(names, `"`+memberNames[bits.TrailingZeros16(uint16(m))]+`"`)
	}
	return strings.Join(names, ", ")
}

func (op *Op) members() (m members) {
	for i, has := range [len(memberNames)]bool{
		op.Field != "", len(op.Key) > 0, len(op.Value) > 0, len(op.From) > 0, len(op.To) > 0,
		op.Index != nil, op.Rank != nil, op.Count != nil, op.Descending,
	} {
		if has {
			m |= 1 << i
		}
	}
	return m
}

// action validates op, and returns the action that performs it.
func (op *Op) action() (action, error) {
	act, ok := actions[op.Kind]
	if !ok {
		return act, unknownKind(op.Kind)
	}
	given, takes := op.members(), hasField|act.needs|act.allows
	switch {
	case given&^takes != 0:
		return act, fmt.Errorf("%s does not apply; it takes %s", given&^takes, takes)
	case act.needs&^given != 0:
		return act, fmt.Errorf("it needs %s", act.needs&^given)
	case op.Count != nil && *op.Count < 0:
		return act, errors.New("the count is negative")
	}
	return act, op.checkOperands()
}

func (op *Op) checkOperands() error {
	for i, operand := range [...]value{op.Key, op.Value, op.From, op.To} {
		if len(operand) == 0 {
			continue
		}
		if err := check(operand); err != nil {
			return fmt.Errorf("%s is damaged: %w", hasKey<<i, err)
		}
	}
	return nil
}

// ParseOps reads operations that a person typed: a JSON array of them, or just one.
func ParseOps(jsonText []byte) ([]Op, error) {
	ops, err := decodeOps(jsonText)
	if err != nil {
		return nil, err
	}
	if len(ops) == 0 {
		return nil, errors.New(`expected at least one operation, such as {"op":"add","field":"n","value":1}`)
	}
	for i := range ops {
		if _, err := ops[i].action(); err != nil {
			return nil, ops[i].blame(i, err)
		}
	}
	return ops, nil
}

func decodeOps(jsonText []byte) ([]Op, error) {
	if strings.HasPrefix(strings.TrimSpace(string(jsonText)), "{") {
		op, err := codec.FromJSON[Op](jsonText)
		return []Op{op}, err
	}
	return codec.FromJSON[[]Op](jsonText)
}
