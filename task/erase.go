package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/grid/grid/internal/codec"
	"github.com/grid/grid/internal/protocol"
	"github.com/grid/grid/internal/step"
)

// A form turns the values of one role in a task into bytes and back. Its errors are permanent.
type form[T any] struct {
	role  string
	codec *codec.Codec[T]
	err   error // why T cannot travel; the task is then refused before it runs
}

func formOf[T any](role string) form[T] {
	c, err := codec.For[T]()
	if err != nil {
		err = fmt.Errorf("%s: %w", role, err)
	}
	return form[T]{role, c, err}
}

func (f form[T]) append(dst []byte, v *T) ([]byte, error) {
	out, err := f.codec.Append(dst, v)
	if err != nil {
		return dst, f.blame(err)
	}
	return out, nil
}

// decode takes no bytes at all for the zero value.
func (f form[T]) decode(raw codec.Raw, v *T) error {
	if len(raw) == 0 {
		return nil
	}
	if _, err := f.codec.Decode(raw, v); err != nil {
		return f.blame(err)
	}
	return nil
}

func (f form[T]) blame(err error) error { return step.Permanent(fmt.Errorf("%s: %w", f.role, err)) }

// erase turns a typed function into a step.
func erase[In, Out any](in form[In], out form[Out], f func(*step.Attempt, In) (Out, error)) step.Func {
	return func(a *step.Attempt, raw codec.Raw) (codec.Raw, error) {
		var values struct {
			in  In
			out Out
		}
		err := in.decode(raw, &values.in)
		if err != nil {
			return nil, err
		}
		if values.out, err = f(a, values.in); err != nil {
			return nil, err
		}
		return out.append(nil, &values.out)
	}
}

// eraseUser is [erase] for a function of the user's.
func eraseUser[In, Out any](in form[In], out form[Out], f func(context.Context, In) (Out, error)) step.Func {
	return erase(in, out, func(a *step.Attempt, v In) (Out, error) { return f(a, v) })
}

// eraseOwn is [erase] for a function between Grid's own types.
func eraseOwn[In, Out any](f func(*step.Attempt, In) (Out, error)) step.Func {
	return erase(formOf[In]("job"), formOf[Out]("result"), f)
}

// checkArg returns the step that turns what the submitter gave into the task's argument.
func checkArg[T any](arg form[T]) step.Func {
	return erase(formOf[protocol.Arg]("argument"), arg, func(_ *step.Attempt, given protocol.Arg) (T, error) {
		return takeArg(arg, given)
	})
}

func takeArg[T any](arg form[T], given protocol.Arg) (v T, err error) {
	if given.Text == nil {
		err = arg.decode(given.Value, &v)
	} else if v, err = parseArg[T](*given.Text); err != nil {
		err = arg.blame(err)
	}
	return v, err
}

// parseArg reads JSON, or plain text where T is written as a JSON string.
func parseArg[T any](text string) (T, error) {
	v, err := codec.FromJSON[T]([]byte(text))
	switch t := reflect.TypeFor[T](); {
	case err == nil:
	case t == reflect.TypeFor[struct{}]():
		return v, errors.New("the task takes none")
	case t.Kind() == reflect.String:
		reflect.ValueOf(&v).Elem().SetString(text)
		return v, nil
	case t.Kind() != reflect.Interface && !json.Valid([]byte(text)):
		quoted, _ := json.Marshal(text) // a string always encodes
		if plain, err := codec.FromJSON[T](quoted); err == nil {
			return plain, nil
		}
	}
	return v, err
}
