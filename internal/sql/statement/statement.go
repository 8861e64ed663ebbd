// Package statement takes a SQL statement apart by its tokens, as far as DuckDB gives no tree for it.
// It is pure.
//
// Expressions and queries stay text, for DuckDB to judge. Every other token is either understood or
// refused: no clause is ever passed over. An error never quotes an option's value, nor any of a
// CREATE DATA CONNECTION.
package statement

// A Statement is a pointer to a [Select], a [Change], or one of the types that are named after
// their first words, such as [Show] and [CreateTable].
type Statement interface{ statement() }

// A Name is a table's, as written but without quotes.
type Name struct {
	Namespace string // may be empty
	Table     string
}

func (n Name) String() string {
	if n.Namespace == "" {
		return n.Table
	}
	return n.Namespace + "." + n.Table
}

// A Select is any query.
type Select struct {
	Text string // with the offsets of the input: what came before the query is blanked
}

// An Explain asks how a [Select] or a [Change] runs.
type Explain struct {
	Analyze bool
	Of      Statement
}

// A Show lists a part of the catalog.
type Show struct {
	What string // NAMESPACES, TABLES, INDEXES, MAPPINGS, VIEWS, TYPES, JOBS, SNAPSHOTS, DATA CONNECTIONS or RESOURCES
	For  string // the data connection whose RESOURCES they are
}

// A Describe lists a table's columns.
type Describe struct{ Table Name }

// A CreateTable declares a table.
type CreateTable struct {
	Table       Name
	IfNotExists bool
	Body        string // the columns and constraints, with their parentheses
	AffinityKey string
	Replicated  bool
}

// A DropTable removes a table.
type DropTable struct {
	Table    Name
	IfExists bool
}

// A Truncate empties a table.
type Truncate struct{ Table Name }

// A CreateIndex declares an index.
type CreateIndex struct {
	Name        string
	Table       Name
	Columns     []string
	IfNotExists bool
}

// A DropIndex removes an index.
type DropIndex struct {
	Name     string
	IfExists bool
}

func (*Select) statement()      {}
func (*Explain) statement()     {}
func (*Show) statement()        {}
func (*Describe) statement()    {}
func (*CreateTable) statement() {}
func (*DropTable) statement()   {}
func (*Truncate) statement()    {}
func (*CreateIndex) statement() {}
func (*DropIndex) statement()   {}
func (*Change) statement()      {}

// An Error says why a statement is refused.
type Error struct {
	Message  string
	Position int // in bytes
}

func (e *Error) Error() string { return e.Message }
