package statement

// A Field is a column of a mapping, or a field of a type.
type Field struct {
	Name     string
	Type     string // as SQL, which may name the catalog's types
	External string // empty unless it is given
	Position int    // of the type
}

// A CreateMapping declares a table over something that has rows.
type CreateMapping struct {
	Name                 string
	External             []string // the dotted parts; none unless they are given
	Columns              []Field
	Type, Connection     string            // at least one is given
	Options              map[string]string // by lower-case name
	Replace, IfNotExists bool
}

// A CreateConnection says how to reach another system.
type CreateConnection struct {
	Name, Type           string
	Shared               bool
	Options              map[string]string // by lower-case name; any of them may hold a secret
	Replace, IfNotExists bool
}

// A CreateView names a query.
type CreateView struct {
	Name                 string
	Columns              []string
	Query                string // with the offsets of the input, as [Select.Text]
	Replace, IfNotExists bool
}

// A CreateType describes a nested record.
type CreateType struct {
	Name                 string
	Fields               []Field
	Replace, IfNotExists bool
}

// A Drop removes a mapping, a data connection, a view or a type.
type Drop struct {
	Kind     string // one of package object's
	Name     string
	IfExists bool
}

// A CreateJob starts a job.
type CreateJob struct {
	Name        string
	Options     map[string]string // by lower-case name
	Statement   string            // an INSERT or a SINK that is [Change.Plain]
	IfNotExists bool
}

// An AlterJob stops or starts a job.
type AlterJob struct {
	Name    string
	Action  string            // SUSPEND, RESUME or RESTART
	Options map[string]string // by lower-case name; only with RESUME
}

// A DropJob ends a job.
type DropJob struct {
	Name     string
	Snapshot string // to take of it, if any
	IfExists bool
}

// A CreateSnapshot names a job's position.
type CreateSnapshot struct {
	Name, Job            string
	Replace, IfNotExists bool
}

// A DropSnapshot removes a snapshot.
type DropSnapshot struct {
	Name     string
	IfExists bool
}

func (*CreateMapping) statement()    {}
func (*CreateConnection) statement() {}
func (*CreateView) statement()       {}
func (*CreateType) statement()       {}
func (*Drop) statement()             {}
func (*CreateJob) statement()        {}
func (*AlterJob) statement()         {}
func (*DropJob) statement()          {}
func (*CreateSnapshot) statement()   {}
func (*DropSnapshot) statement()     {}
