package sheet

import (
	"errors"
	"strings"
)

var errNotBool = errors.New("is not true or false; write true/false, yes/no, on/off, t/f, y/n or 1/0")

var bools = [...]struct{ yes, no string }{
	{"true", "false"}, {"1", "0"}, {"yes", "no"}, {"t", "f"}, {"y", "n"}, {"on", "off"},
}

// Bool reads a cell as a truth value, in any letter case.
func Bool(cell string) (bool, error) {
	for _, spelling := range bools {
		if yes := strings.EqualFold(cell, spelling.yes); yes || strings.EqualFold(cell, spelling.no) {
			return yes, nil
		}
	}
	return false, errNotBool
}
