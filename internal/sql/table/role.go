package table

import "slices"

// A role is where a column's values come from.
type role uint8

const (
	fieldRole role = iota
	partRole       // a named part of the key, which the record may repeat as a field
	keyRole
	valRole
	generationRole
	expiresRole
	partitionRole
	entryRole
	recordRole
)

var hiddenRoles = map[string]role{
	Key: keyRole, Val: valRole, Generation: generationRole, Expires: expiresRole,
	Partition: partitionRole, Entry: entryRole, Record: recordRole,
}

func (s *Schema) role(col int) role {
	name := s.Columns[col].Source()
	switch {
	case s.Foreign && !s.Columns[col].Hidden:
		return fieldRole
	case reserved(name):
		return hiddenRoles[name]
	case s.partNamed(name) >= 0:
		return partRole
	}
	return fieldRole
}

// columnsIn returns the columns that have one of the roles.
func (s *Schema) columnsIn(roles ...role) (columns []int) {
	for col := range s.Columns {
		if slices.Contains(roles, s.role(col)) {
			columns = append(columns, col)
		}
	}
	return columns
}

func (s *Schema) keyColumns() []int { return s.columnsIn(partRole) }
