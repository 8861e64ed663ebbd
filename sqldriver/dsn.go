package sqldriver

import (
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/grid/grid/affinity"
	"github.com/grid/grid/client"
	"github.com/grid/grid/internal/link"
)

// errDSN quotes nothing, since any part of a mistyped name may be the token.
var errDSN = errors.New("a data source name is KEY=VALUE pairs joined by &, and the keys are servers, token, home, prefer, local and timeout")

type settings struct {
	client.Config
	Options
}

func parseDSN(dsn string) (s settings, _ error) {
	values, err := url.ParseQuery(dsn)
	if err != nil {
		return s, errDSN
	}
	for key, given := range values {
		if len(given) > 1 {
			return s, errors.New("the data source name repeats a key; separate servers by commas")
		}
		if err := s.set(key, given[0]); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *settings) set(key, value string) (err error) {
	switch key {
	case "servers":
		s.Servers = link.SplitServers(value)
	case "token":
		s.Token = value
	case "home":
		s.Home = value
	case "prefer":
		s.Prefer = value
		_, err = affinity.ParsePreference(value)
	case "local":
		if s.Local, err = strconv.ParseBool(value); err != nil {
			return errors.New("in the data source name, local must be true or false")
		}
	case "timeout":
		if s.Timeout, err = time.ParseDuration(value); err != nil || s.Timeout <= 0 {
			return errors.New("in the data source name, timeout must be a duration such as 30s")
		}
	default:
		return errDSN
	}
	return err
}
