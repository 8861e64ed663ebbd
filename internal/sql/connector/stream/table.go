package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// A Table is a mapping over a stream.
type Table struct {
	server  *Server
	mapping *object.Mapping
	name    string
	subject string // empty for all of the stream's
	format  format
}

// Open returns the table of a mapping. It does no I/O unless the mapping asks to create its stream.
func (s *Server) Open(ctx context.Context, m *object.Mapping) (*Table, error) {
	t := &Table{server: s, mapping: m, name: strings.Join(m.External, "."), subject: m.Options["subject"]}
	chosen, badFormat := source.Choice(m.Options, "format", string(jsonFormat), string(msgpackFormat))
	create, badCreate := source.Choice(m.Options, "create", "false", "true")
	t.format = format(chosen)
	err := cmp.Or(source.CheckOptions(m.Options, "subject", "format", "create"), badFormat, badCreate, t.check())
	if err == nil && create == "true" {
		err = t.create(ctx)
	}
	if err != nil {
		return nil, t.blame(err)
	}
	return t, nil
}

func (t *Table) check() error {
	switch {
	case t.name == "" || len(t.name) > 255 || strings.ContainsAny(t.name, ".*>/\\ \t\r\n"):
		return errors.New(`a stream's name has up to 255 bytes, and no spaces or any of . * > / \`)
	case t.subject != "" && !valid(t.subject):
		return fmt.Errorf("the option 'subject' cannot be %q; give one such as 'orders.new' or 'orders.>'", t.subject)
	case t.server.own:
		return checkName(t.name)
	}
	return nil
}

func (t *Table) create(ctx context.Context) error {
	if t.subject == "" {
		return errors.New("the option 'create' needs the option 'subject'")
	}
	if err := checkSubject(t.subject); err != nil {
		return err
	}
	return t.server.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.Stream(ctx, t.name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = js.CreateStream(ctx, jetstream.StreamConfig{
				Name: t.name, Subjects: []string{t.subject}, Storage: jetstream.FileStorage, Replicas: t.server.replicas(),
			})
		}
		return err
	})
}

// info asks the stream's leader about it.
func (t *Table) info(ctx context.Context) (info *jetstream.StreamInfo, err error) {
	err = t.server.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, t.name)
		if err != nil {
			return err
		}
		if info = stream.CachedInfo(); info.Cluster != nil && info.Cluster.Leader == "" {
			return errNoLeader
		}
		return nil
	})
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, errors.New("there is no such stream; check the name's letter case, or give the options 'create'='true' and 'subject'")
	case err != nil:
		return nil, err
	}
	return info, t.checkFilter(&info.Config)
}

// checkFilter refuses a subject that would leave the table empty for ever.
func (t *Table) checkFilter(c *jetstream.StreamConfig) error {
	foreign := c.Mirror != nil || len(c.Sources) > 0 || c.SubjectTransform != nil
	if t.subject == "" || foreign || overlaps(t.subject, c.Subjects...) {
		return nil
	}
	return fmt.Errorf("the subject %q is not among the stream's, which are %q", t.subject, c.Subjects)
}

// Identity tells the stream from any other, and from an earlier one of its name.
func (t *Table) Identity(ctx context.Context) (string, error) {
	info, err := t.info(ctx)
	if err != nil {
		return "", t.blame(err)
	}
	return t.name + "@" + info.Created.UTC().Format(time.RFC3339Nano), nil
}

// Pushed returns nothing, as a stream applies no conditions.
func (t *Table) Pushed(source.Request) string { return "" }

func (t *Table) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("stream %s: %w", t.name, err)
}
