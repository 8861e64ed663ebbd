package fieldop

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An action is what one kind of operation takes and does.
type action struct {
	needs, allows members
	writes        bool
	// run is given a valid operation and the field's value, which is well-formed or absent.
	run func(op *Op, field value) (outcome, error)
}

// An outcome is what an action made of a field.
type outcome struct {
	store  value // the field's new value; nil leaves it alone, and an encoded nil removes it
	result value // never an alias of the field
}

var actions = func() map[Kind]action {
	all := map[Kind]action{
		Get:     {run: get},
		Set:     {run: set, writes: true, needs: hasValue},
		Add:     {run: add, writes: true, needs: hasValue},
		Append:  {run: concatenate, writes: true, needs: hasValue},
		Prepend: {run: concatenate, writes: true, needs: hasValue},

		ListSize:      {run: lists.size},
		ListAppend:    {run: lists.edit(listAppend), writes: true, needs: hasValue},
		ListInsert:    {run: lists.edit(listInsert), writes: true, needs: hasIndex | hasValue},
		ListSet:       {run: lists.edit(listSet), writes: true, needs: hasIndex | hasValue},
		ListIncrement: {run: lists.edit(listIncrement), writes: true, needs: hasIndex | hasValue},
		ListSort:      {run: lists.edit(listSort), writes: true, allows: hasDescending},

		MapSize:      {run: dicts.size, needs: hasField},
		MapPut:       {run: dicts.edit(mapPut), writes: true, needs: hasField | hasKey | hasValue},
		MapIncrement: {run: dicts.edit(mapIncrement), writes: true, needs: hasField | hasKey | hasValue},
	}
	for name, s := range selections {
		all[MapGet.By(name)], all[MapRemove.By(name)] = dicts.getter(s), dicts.remover(s)
		if s.axis != keyAxis {
			all[ListGet.By(name)], all[ListRemove.By(name)] = lists.getter(s), lists.remover(s)
		}
	}
	all[ListPop], all[ListPopRange] = all[ListRemove.By(ByIndex)], all[ListRemove.By(ByIndexRange)]
	return all
}()

// unknownKind lists the kinds of the family that was asked for, since all would fill a screen.
func unknownKind(kind Kind) error {
	var choices []string
	for _, known := range slices.Sorted(maps.Keys(actions)) {
		if known.family() == kind.family() {
			choices = append(choices, string(known))
		}
	}
	if kind.family() == "" {
		choices = append(choices, "list-...", "map-...")
	}
	return fmt.Errorf(`"op" must be one of %s`, strings.Join(choices, ", "))
}

func (k Kind) family() string {
	for _, family := range []string{"list", "map"} {
		if strings.HasPrefix(string(k), family) {
			return family
		}
	}
	return ""
}
