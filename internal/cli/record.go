package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/input"
	"github.com/grid/grid/internal/remote"
)

// A recordVerb is a command on one record: gridctl cache VERB NAME KEY... OPERANDS.
type recordVerb struct {
	name, operands, short, example string

	op     string // of its action
	writes bool
	value  func(ctx context.Context, operands []string) (codec.Raw, error)
}

var recordVerbs = []recordVerb{
	{name: "get", op: "get", short: "Print a record", example: "person 1 11 --fields name,salary"},
	{name: "header", op: "header", short: "Print a record's generation and expiry", example: "company 11"},
	{name: "exists", op: "header", short: "Print whether there is a record", example: "company 11"},
	{name: "where", short: "Print a record's partition and nodes", example: "company 11"},
	{name: "delete", op: "delete", writes: true, short: "Remove a record", example: "company 11"},
	{name: "touch", op: "touch", writes: true, short: "Give a record a new TTL and generation", example: "session ann --ttl 30m"},
	{name: "put", operands: "JSON", op: "put", writes: true, value: jsonOperand,
		short: "Store a record, in place of all that it had", example: `company 11 '{"name":"Acme"}' --if-absent`},
	{name: "merge", operands: "JSON", op: "merge", writes: true, value: jsonOperand,
		short: "Set some of a record's fields; null removes one", example: `company 11 '{"city":"Oslo"}'`},
	{name: "operate", operands: "OPS", op: "operate", writes: true, value: jsonOperand,
		short: "Apply operations to a record atomically", example: `stats home '[{"op":"add","field":"hits","value":1},{"op":"get","field":"title"}]'`},
	{name: "add", operands: "FIELD NUMBER", op: "operate", writes: true, value: fieldOperand("add", jsonOperand),
		short: "Add to a number in a record", example: "stats home hits 1"},
	{name: "append", operands: "FIELD TEXT", op: "operate", writes: true, value: fieldOperand("append", textOperand),
		short: "Add text to the end of a field", example: "stats home title ' page'"},
	{name: "prepend", operands: "FIELD TEXT", op: "operate", writes: true, value: fieldOperand("prepend", textOperand),
		short: "Add text to the front of a field", example: "stats home title 'The '"},
}

type operandFunc = func(context.Context, []string) (codec.Raw, error)

func jsonOperand(ctx context.Context, operands []string) (_ codec.Raw, err error) {
	text := operands[0]
	if text == input.Stdin {
		if text, err = readText(ctx, text); err != nil {
			return nil, err
		}
	}
	value, err := codec.FromJSON[codec.Raw]([]byte(text))
	if err != nil {
		return nil, usagef("the last argument must be JSON, such as '{\"name\":\"Ann\"}', or - for standard input: %w", err)
	}
	return value, nil
}

func textOperand(_ context.Context, operands []string) (codec.Raw, error) {
	return codec.Marshal(operands[0])
}

func fieldOperand(op string, value operandFunc) operandFunc {
	return func(ctx context.Context, operands []string) (codec.Raw, error) {
		raw, err := value(ctx, operands[1:])
		if err != nil {
			return nil, err
		}
		return codec.Marshal(map[string]any{"op": op, "field": operands[0], "value": raw})
	}
}

func (g *globals) recordCommand(verb recordVerb) *cobra.Command {
	var p printer
	a, operands := &action{Op: verb.op}, len(strings.Fields(verb.operands))
	cmd := &cobra.Command{
		Use:     strings.TrimSpace(verb.name + " NAME KEY... " + verb.operands),
		Short:   verb.short,
		Long:    verb.short + ".\n\nGive one KEY for each part of the cache's key. Put -- before arguments that begin with a minus sign.",
		Example: "  gridctl cache " + verb.name + " " + verb.example,
		Args:    cobra.MinimumNArgs(2 + operands),
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			a.Cache, a.Key = cacheName(args[0]), cache.Key(args[1:len(args)-operands])
			if _, err := a.options(); err != nil || verb.value == nil {
				return usage(err)
			}
			if a.Value, err = verb.value(cmd.Context(), args[len(args)-operands:]); err == nil && a.Op == "operate" {
				_, err = a.ops()
				return usage(err)
			}
			return err
		},
		RunE: g.connected(func(ctx context.Context, conn *remote.Conn, _ []string) error { return verb.run(ctx, conn, a, &p) }),
	}
	a.flags(cmd.Flags(), verb)
	p.formatFlags(cmd.Flags())
	return cmd
}

func (a *action) flags(flags *pflag.FlagSet, verb recordVerb) {
	if verb.op == "get" {
		fieldsFlag(flags, &a.Fields, "fields", "print only these `fields`")
	}
	if !verb.writes {
		if verb.op != "" {
			preferFlag(flags, &a.Prefer)
		}
		return
	}
	generation := func(into **uint64) func(string) error {
		return func(text string) error {
			n, err := strconv.ParseUint(text, 10, 64)
			*into = &n
			return err
		}
	}
	if verb.op != "delete" {
		flags.StringVar(&a.TTL, "ttl", "", "`duration`, never or keep (by default the namespace's)")
	}
	flags.BoolVar(&a.IfExists, "if-exists", false, "fail if there is no record")
	flags.BoolVar(&a.IfAbsent, "if-absent", false, "fail if there is a record")
	flags.Func("generation", "fail unless the record's generation is `N`; 0 for no record", generation(&a.Generation))
	flags.Func("generation-below", "fail unless the record's generation is less than `N`", generation(&a.GenerationBelow))
}

func (verb recordVerb) run(ctx context.Context, conn *remote.Conn, a *action, p *printer) error {
	c, err := openCache(ctx, conn, a.Cache)
	if errors.Is(err, cache.ErrNoCache) && verb.name == "put" && !a.IfExists {
		c, err = createCache(ctx, conn, a.Cache, numberedParts(len(a.Key.(cache.Key))))
	}
	if err != nil {
		return err
	}
	if verb.name == "where" {
		location, err := c.Locate(ctx, a.Key)
		if err != nil {
			return err
		}
		return printValue(p, location)
	}
	b := c.Batch()
	if err := a.addTo(b); err != nil {
		return err
	}
	outcomes, err := b.Run(ctx)
	switch {
	case err != nil:
		return err
	case verb.name == "exists":
		return printValue(p, outcomes[0].Existed)
	case outcomes[0].Err != nil:
		return outcomes[0].Err
	}
	return printValue(p, a.row(outcomes[0]))
}

// numberedParts names the parts of a key that the user has not named. One part needs no name.
func numberedParts(n int) (names []string) {
	for i := 1; n > 1 && i <= n; i++ {
		names = append(names, fmt.Sprint("key", i))
	}
	return names
}

func createCache(ctx context.Context, conn *remote.Conn, name string, key []string) (*rawCache, error) {
	if err := catalogOf(conn).Create(ctx, name, cache.Config{Key: key}); err != nil && !errors.Is(err, cache.ErrExists) {
		return nil, err
	}
	return openCache(ctx, conn, name)
}
