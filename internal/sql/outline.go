package sql

import (
	"errors"

	"github.com/grid/grid/internal/sql/duck"
	"github.com/grid/grid/internal/sql/plan"
	"github.com/grid/grid/internal/sql/statement"
)

// An outlineKey is a query with the version of the catalog whose views it uses.
type outlineKey struct {
	text    string
	catalog uint64
}

func (s *selection) findOutline() error {
	key, known := outlineKey{s.text, s.objects.Version}, false
	if s.outline, known = s.outlines.Get(key); known {
		return nil
	}
	if err := s.parse(); err != nil {
		return err
	}
	if s.outline = s.parsed.Outline; len(s.text) <= maxRemembered {
		s.outlines.Add(key, s.outline)
	}
	return nil
}

func (s *selection) parse() (err error) {
	if s.parsed != nil {
		return nil
	}
	defer s.contain(&err)
	data, err := s.treeOf(s.text)
	if err != nil {
		return err
	}
	parsed, err := plan.Read(data, s.expandView)
	if refusal, ok := errors.AsType[*statement.Error](err); ok && s.target != nil {
		return errors.New(refusal.Message) // its position is not in the user's text
	} else if err == nil {
		s.parsed = parsed
	}
	return err
}

func (s *Service) treeOf(text string) ([]byte, error) {
	e, err := s.engines.get()
	if err != nil {
		return nil, err
	}
	data, err := e.Parse(text)
	if errors.Is(err, duck.ErrNotSelect) {
		return nil, errors.New("this query needs to look at its data before it knows its columns; give a PIVOT its values with IN")
	}
	return data, err
}

func (s *session) expandView(name statement.Name) (*plan.View, error) {
	view, ok := s.view(name)
	if !ok {
		return nil, nil
	}
	data, err := s.treeOf(view.Query)
	return &plan.View{Name: view.Name, Tree: data, Columns: view.Columns}, err
}
