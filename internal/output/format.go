package output

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A Format is a way to write rows.
type Format string

// The formats, by the names that users know.
const (
	Table Format = "table" // aligned columns, safe for a terminal
	JSON  Format = "json"  // one array
	JSONL Format = "jsonl" // one JSON value a line
	CSV   Format = "csv"
	TSV   Format = "tsv"
	Text  Format = "text" // strings as bare lines, and a key and value with a tab between them

	Parquet Format = "parquet" // typed columns; the only format that is not text
)

var formatsByExtension = map[string]Format{
	".json": JSON, ".jsonl": JSONL, ".ndjson": JSONL, ".csv": CSV, ".tsv": TSV, ".txt": Text, ".parquet": Parquet,
}

// ParseFormat returns the format with this name, in any letter case.
func ParseFormat(name string) (Format, error) {
	switch f := Format(strings.ToLower(name)); f {
	case Table, JSON, JSONL, CSV, TSV, Text, Parquet:
		return f, nil
	}
	return "", unknownFormat(name)
}

func unknownFormat(name string) error {
	return fmt.Errorf("unknown format %q: choose table, json, jsonl, csv, tsv, text or parquet", name)
}

// FormatOf returns the format that a file's extension stands for, looking under .gz and .zst.
func FormatOf(path string) (Format, bool) {
	if _, compressed := compressors[extension(path)]; compressed {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	f, ok := formatsByExtension[extension(path)]
	return f, ok
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
