package source

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// CheckOptions refuses an option that is not among the known ones.
func CheckOptions(options map[string]string, known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch {
		case len(known) == 0:
			return fmt.Errorf("unknown option '%s'; this type has no options", name)
		case !slices.Contains(known, name):
			return fmt.Errorf("unknown option '%s'; the options are %s", name, list(known))
		}
	}
	return nil
}

// Choice returns the value of an option in lower case, or the first choice if it is not given.
func Choice(options map[string]string, name string, choices ...string) (string, error) {
	value, given := options[name]
	if !given {
		return choices[0], nil
	}
	if folded := strings.ToLower(value); slices.Contains(choices, folded) {
		return folded, nil
	}
	return "", fmt.Errorf("the option '%s' cannot be '%s'; use one of %s", name, value, list(choices))
}

func list(names []string) string { return "'" + strings.Join(names, "', '") + "'" }

// ParseURL reads the address of a server. Its error shows no part of the text: where a URL is
// malformed, any part may be a piece of the password.
func ParseURL(text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || strings.Contains(text, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@"):
		return nil, errors.New("the URL is malformed; percent-encode any of @ : / ? # % in a password, or use the option 'password'")
	case !slices.Contains(schemes, u.Scheme) || u.Hostname() == "":
		return nil, fmt.Errorf("the URL must begin with %s://HOST", schemes[0])
	}
	return u, nil
}
