package cli

import (
	"bytes"
	"os"
	"strings"

	"github.com/adrg/xdg"
	"github.com/peterh/liner"

	"github.com/grid/grid/internal/sql/lex"
)

// maxHistoryEntry is the longest line that the editor reads back from a file.
const maxHistoryEntry = 4000

// A history keeps a shell's entries for the next one. A shell works without its file, so errors are ignored.
type history struct {
	editor *liner.State
	path   string
}

// loadHistory also cuts the file down to what the editor keeps.
func loadHistory(editor *liner.State) history {
	path, _ := xdg.StateFile("grid/sql_history")
	saved, _ := os.ReadFile(path)
	if n, _ := editor.ReadHistory(bytes.NewReader(saved)); n > liner.HistoryLimit {
		var kept bytes.Buffer
		_, _ = editor.WriteHistory(&kept)
		_ = os.WriteFile(path, kept.Bytes(), 0o600)
	}
	return history{editor, path}
}

// add appends at once, so that shells side by side lose none of each other's entries.
// One that may hold a secret is kept only in memory.
func (h history) add(entry string) {
	line := oneLine(entry)
	if line == "" || strings.Contains(line, "\n") { // within a string, which one line cannot show
		return
	}
	h.editor.AppendHistory(line)
	if len(line) > maxHistoryEntry || lex.Secret(entry) {
		return
	}
	if file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.WriteString(line + "\n")
		_ = file.Close()
	}
}

// oneLine puts a single space for whatever is between tokens, since a comment would hide the lines after it.
func oneLine(statement string) string {
	var line strings.Builder
	end := 0
	for t := range lex.Tokens(statement) {
		if end > 0 && t.At > end {
			line.WriteByte(' ')
		}
		line.WriteString(t.Text)
		end = t.End()
	}
	return line.String()
}
