package client

// A Task turns an argument into one value. task.Func, task.Split, task.Map and task.Flow return one.
type Task[In, Out any] interface {
	Name() string
	Types() (In, Out)
}

// A RowTask turns records into rows. task.MapReduce, task.Group, task.Transform, task.Join and
// task.FlowRows return one.
type RowTask[Row any] interface {
	Name() string
	Row() Row
}

// Named is a [Task] for a program that cannot import the task's declaration.
// Its types are checked only as values are decoded.
type Named[In, Out any] string

// Name implements [Task].
func (n Named[In, Out]) Name() string { return string(n) }

// Types implements [Task].
func (Named[In, Out]) Types() (in In, out Out) { return in, out }

// NamedRows is to [RowTask] what [Named] is to [Task].
type NamedRows[Row any] string

// Name implements [RowTask].
func (n NamedRows[Row]) Name() string { return string(n) }

// Row implements [RowTask].
func (NamedRows[Row]) Row() (row Row) { return row }
