// Package terminal shows users' text on a terminal without letting it drive that, and fits it to the window.
//
// Nothing is dropped: a character that a terminal would obey is shown as an escape, and what is too
// wide is wrapped. Only terminals are treated so; a pipe or file gets the exact bytes.
package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width returns the columns of the window behind w, or zero if it has none or does not say.
func Width(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// CanRedraw reports whether w is a terminal on which a line can be erased.
func CanRedraw(w io.Writer) bool {
	name := os.Getenv("TERM")
	return name != "" && name != "dumb" && Is(w)
}
