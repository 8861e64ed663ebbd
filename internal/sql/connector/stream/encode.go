package stream

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/tinylib/msgp/msgp"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/sql/column"
	"github.com/grid/grid/internal/sql/connector/source"
	"github.com/grid/grid/internal/sql/object"
)

// An encoder turns rows into messages.
type encoder struct {
	table    *Table
	fields   []object.Field
	subjects []string // the stream's
}

func (e *encoder) message(cells []codec.Raw) (msg *nats.Msg, err error) {
	msg = &nats.Msg{Subject: e.table.subject}
	if msg.Subject == "" && len(e.subjects) == 1 {
		msg.Subject = e.subjects[0]
	}
	var members []byte
	var count uint32
	for i, f := range e.fields {
		switch {
		case inBody(f):
			count++
			members, err = source.AppendShown(msgp.AppendString(members, f.External), f.Column, cells[i])
		case msgp.IsNil(cells[i]):
		case f.External == subjectField:
			msg.Subject, err = codec.Unmarshal[string](cells[i])
		default:
			err = fmt.Errorf("the column %s is set by the stream; leave it out", column.Quote(f.Name))
		}
		if err != nil {
			return nil, err
		}
	}
	if err := e.checkTarget(msg.Subject); err != nil {
		return nil, err
	}
	if msg.Data = append(msgp.AppendMapHeader(nil, count), members...); e.table.format == jsonFormat {
		msg.Data, _, err = codec.AppendJSON(nil, msg.Data)
	}
	return msg, err
}

// checkTarget makes sure that a message goes to the table, and is no request to some other service.
func (e *encoder) checkTarget(subject string) error {
	filter := e.table.subject
	switch {
	case !literal(subject):
		return errors.New("a message needs a subject without wildcards or spaces; " +
			"give one in the option 'subject', or in a column whose external name is _subject")
	case !overlaps(subject, e.subjects...):
		return fmt.Errorf("the subject %q is not among the stream's, which are %q", subject, e.subjects)
	case filter != "" && !overlaps(subject, filter):
		return fmt.Errorf("the subject %q does not match the mapping's, which is %q", subject, filter)
	}
	return checkSubject(subject)
}
