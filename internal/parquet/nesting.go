package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/format"
	"github.com/tinylib/msgp/msgp"
)

// asField returns the part that reads n with its own repetition.
func (n *node) asField() (part, error) {
	value, err := n.asValue()
	switch {
	case n.Repeated():
		return &list{n, value}, err
	case n.Optional() && len(n.children) > 0: // a column sees to its own nulls
		return &optional{n, value}, err
	}
	return value, err
}

// asValue returns the part that reads one occurrence of n.
func (n *node) asValue() (part, error) {
	if len(n.children) == 0 {
		return n.columns[0], nil
	}
	switch t := n.logicalType().(type) {
	case nil:
		return n.asObject()
	case *format.ListType:
		return n.asList()
	case *format.MapType:
		return n.asMap()
	default:
		return nil, inColumn(n.path, unsupported("the type "+t.String()))
	}
}

func (n *node) asObject() (part, error) {
	o, named := &object{}, map[string]bool{}
	for _, child := range n.children {
		if named[child.Name()] {
			return nil, inColumn(child.path, errors.New("two columns have this name; rename one of them"))
		}
		named[child.Name()] = true
		value, err := child.asField()
		if err != nil {
			return nil, err
		}
		o.members = append(o.members, member{msgp.AppendString(nil, child.Name()), value, child.omitted})
	}
	return o, nil
}

// asList follows the format's rules for telling the standard three levels from the two of older writers.
func (n *node) asList() (part, error) {
	repeated := n.children[0]
	if len(n.children) > 1 || !repeated.Repeated() {
		return nil, inColumn(n.path, damaged("the list does not have one repeated field"))
	}
	if len(repeated.children) != 1 || repeated.children[0].Repeated() ||
		repeated.Name() == "array" || repeated.Name() == n.Name()+"_tuple" {
		return repeated.asField()
	}
	element, err := repeated.children[0].asField()
	return &list{repeated, element}, err
}

func (n *node) asMap() (part, error) {
	repeated := n.children[0]
	if len(n.children) > 1 || !repeated.Repeated() || len(repeated.children) == 0 || len(repeated.children) > 2 {
		return nil, inColumn(n.path, damaged("the map does not have one repeated key and value"))
	}
	key, err := repeated.children[0].asField()
	if err != nil || len(repeated.children) == 1 { // keys alone are a set
		return &list{repeated, key}, err
	}
	value, err := repeated.children[1].asField()
	return &list{repeated, entry{key, value}}, err
}
