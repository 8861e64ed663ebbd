package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/remote"
)

// sizeFlag is a number of bytes, such as 512MiB.
func sizeFlag(flags *pflag.FlagSet, bytes *int64, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		n, err := humanize.ParseBytes(text)
		if err != nil || n < 1<<20 || n > math.MaxInt64/4 {
			return errors.New("want a size of at least 1MiB, such as 512MiB or 4GB")
		}
		*bytes = int64(n)
		return nil
	})
}

// labelFlag collects KEY=VALUE pairs.
func labelFlag(flags *pflag.FlagSet, labels *map[string]string, usage string) {
	flags.Func("label", usage, func(text string) error {
		for pair := range strings.SplitSeq(text, ",") {
			key, value, ok := strings.Cut(pair, "=")
			key, value = strings.TrimSpace(key), strings.TrimSpace(value)
			if !ok || key == "" {
				return errors.New("want KEY=VALUE")
			}
			if old, twice := (*labels)[key]; twice && old != value {
				return fmt.Errorf("label %s is given two values", key)
			}
			if *labels == nil {
				*labels = map[string]string{}
			}
			(*labels)[key] = value
		}
		return nil
	})
}

// envFlag collects its values unchecked, for [parseEnv]: pflag quotes a value that it refuses, and
// these may be secrets.
func envFlag(flags *pflag.FlagSet, given *[]string) {
	flags.StringArrayVar(given, "env", nil, "`KEY=VALUE` for the task's environment; KEY alone passes on yours (repeatable)")
}

func parseEnv(given []string) (map[string]string, error) {
	env := map[string]string{}
	for _, text := range given {
		name, value, set := strings.Cut(text, "=")
		if !set {
			value, set = os.LookupEnv(name)
		}
		env[name] = value
		if err := (protocol.Policy{Env: env}).Validate(); err != nil {
			return nil, usagef("--env: %v", err)
		}
		if !set {
			return nil, usagef("--env %s: the variable is not set; set it, or give %[1]s=VALUE", name)
		}
	}
	return env, nil
}

// inputFlags says how to read files.
func inputFlags(flags *pflag.FlagSet, in *remote.Input) {
	in.Stdin = os.Stdin
	readingFlags(flags, &in.Options)
}

func readingFlags(flags *pflag.FlagSet, opts *input.Options) {
	flags.StringVar((*string)(&opts.Format), "input-format", "", "`lines|csv|tsv|jsonl|json|parquet` (by default from the file's extension or content)")
	flags.StringVar(&opts.Encoding, "encoding", "", "`name` of the input's encoding, or bytes (by default UTF-8, or what a BOM says)")
	flags.StringVar((*string)(&opts.Decimal), "decimal", "", "`point|comma`, where CSV numbers are ambiguous")
	flags.StringVar((*string)(&opts.DateOrder), "date-order", "", "`dmy|mdy`, where CSV dates are ambiguous")
	flags.Func("delimiter", "`character` between CSV fields, or tab (by default from the header)", func(text string) error {
		if text == "tab" || text == `\t` {
			text = "\t"
		}
		if utf8.RuneCountInString(text) != 1 {
			return errors.New("want one character, or tab")
		}
		opts.Delimiter, _ = utf8.DecodeRuneInString(text)
		return nil
	})
}

func preferFlag(flags *pflag.FlagSet, prefer *string) {
	flags.Func("prefer", "read `preference`: _local, _only_local, _prefer_nodes:a,b, _only_nodes:a,b, _shards:0,1 or any text", func(text string) error {
		*prefer = text
		_, err := affinity.ParsePreference(text)
		return err
	})
}

func zoneFlag(flags *pflag.FlagSet, zone *string) {
	flags.StringVar(zone, "tz", "UTC", "IANA time `zone`, such as Europe/Berlin")
}

// fieldsFlag collects names that are separated by commas.
func fieldsFlag(flags *pflag.FlagSet, fields *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		for field := range strings.SplitSeq(text, ",") {
			if field = strings.TrimSpace(field); field == "" {
				return errors.New("want FIELD[,FIELD]")
			}
			*fields = append(*fields, field)
		}
		return nil
	})
}

func argFlag(flags *pflag.FlagSet, arg *protocol.Arg) {
	flags.Func("arg", "the task's argument: JSON, or plain `text` where it takes a string", func(text string) error {
		arg.Text = &text
		return nil
	})
}
