package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/grid/grid/internal/allowed"
	"github.com/grid/grid/internal/sql/connector/source"
)

// settings are libpq's keywords with their values.
type settings map[string]string

// blank has a value for each keyword that pgx would otherwise take from the environment or the home folder.
var blank = settings{
	"port": "5432", "user": "", "password": "", "passfile": "", "application_name": "grid", "options": "", "connect_timeout": "0",
	"sslmode": "prefer", "sslcert": "", "sslkey": "", "sslrootcert": "", "sslpassword": "", "sslcertmode": "allow", "sslsni": "1",
	"sslnegotiation": "postgres", "channel_binding": "prefer", "require_auth": "", "target_session_attrs": "any",
	"min_protocol_version": "3.0", "max_protocol_version": "3.0",
}

var (
	fileParameters = []string{"sslrootcert", "sslcert", "sslkey"}
	urlParameters  = append([]string{
		"user", "password", "application_name", "options", "currentSchema", "target_session_attrs",
		"channel_binding", "ssl", "sslmode", "sslpassword",
	}, fileParameters...)

	choices = map[string][]string{
		"sslmode":              {"prefer", "disable", "allow", "require", "verify-ca", "verify-full"},
		"ssl":                  {"false", "true"},
		"channel_binding":      {"prefer", "disable", "require"},
		"target_session_attrs": {"any", "read-write", "read-only", "primary", "standby", "prefer-standby"},
	}
)

// parse returns the settings of a connection's options. Its errors show none of their values.
func parse(options map[string]string) (settings, error) {
	if err := source.CheckOptions(options, "url", "jdbcurl", "user", "password"); err != nil {
		return nil, err
	}
	if (options["url"] == "") == (options["jdbcurl"] == "") {
		return nil, errors.New("give one of the options 'url' and 'jdbcurl', such as 'url'='postgres://HOST:5432/DATABASE'")
	}
	u, err := source.ParseURL(strings.TrimPrefix(options["url"]+options["jdbcurl"], "jdbc:"), "postgres", "postgresql")
	if err != nil {
		return nil, err
	}
	s := maps.Clone(blank)
	s["host"], s["port"], s["user"] = u.Hostname(), cmp.Or(u.Port(), s["port"]), u.User.Username()
	s["password"], _ = u.User.Password()
	if err := s.addParameters(u.RawQuery); err != nil {
		return nil, err
	}
	s["user"], s["password"] = cmp.Or(options["user"], s["user"]), cmp.Or(options["password"], s["password"])
	s["database"] = cmp.Or(strings.TrimPrefix(u.Path, "/"), s["user"])
	return s, s.check()
}

func (s settings) addParameters(query string) error {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("the URL's parameters are malformed; percent-encode any of ; & % in their values")
	}
	for name := range parameters {
		s[name] = parameters.Get(name)
		if !slices.Contains(urlParameters, name) {
			return fmt.Errorf("the URL has an unknown parameter; the parameters are %s", strings.Join(urlParameters, ", "))
		}
		if known := choices[name]; known != nil && !slices.Contains(known, s[name]) {
			return fmt.Errorf("the URL's parameter %s must be one of %s", name, strings.Join(known, ", "))
		}
	}
	if s["ssl"] == "true" && !parameters.Has("sslmode") {
		s["sslmode"] = "verify-full" // as in JDBC
	}
	return nil
}

func (s settings) check() error {
	_, badPort := strconv.ParseUint(s["port"], 10, 16)
	switch {
	case s["user"] == "":
		return errors.New("no user is named; give the option 'user'")
	case strings.ContainsAny(s["host"], `/\,`) || badPort != nil || s["port"] == "0":
		return errors.New("the URL must name one host, and a port from 1 to 65535")
	case strings.Contains(s.text(), "\x00"):
		return errors.New("an option holds a zero byte")
	}
	return nil
}

var quoted = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// text returns the settings as pgx reads them, secrets and all.
func (s settings) text() string {
	var text strings.Builder
	for name, value := range s {
		fmt.Fprintf(&text, "%s='%s' ", name, quoted.Replace(value))
	}
	return text.String()
}

// config returns the settings for a pool. Any files that they name must be within the folders.
func (s settings) config(folders allowed.Folders, scratch string) (*pgxpool.Config, error) {
	for _, name := range fileParameters {
		if path := s[name]; path != "" && (name != "sslrootcert" || path != "system") && folders.Check(path) != nil {
			return nil, fmt.Errorf("the URL's parameter %s must name a file in a folder that the node allows (%s)", name, folders)
		}
	}
	text := s.text()
	if os.Getenv("PGSERVICE") != "" { // pgx then insists on some service
		file, err := writeEmptyService(scratch)
		if err != nil {
			return nil, err
		}
		defer os.Remove(file) //nolint:errcheck // it holds nothing
		text += settings{"service": "none", "servicefile": file}.text()
	}
	config, err := pgxpool.ParseConfig(text)
	if err != nil { // which would show the settings
		return nil, errors.New("the URL's TLS settings do not work; check sslmode, sslpassword and the files of sslrootcert, sslcert and sslkey")
	}
	config.ConnConfig.RuntimeParams = s.session()
	return config, nil
}

func writeEmptyService(dir string) (path string, err error) {
	file, err := os.CreateTemp(dir, "pg_service")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString("[none]\n")
	return file.Name(), errors.Join(err, file.Close())
}

// session returns the server's settings for a connection. Those that shape the text of values
// outrank the database's, the role's and any in the parameter options.
func (s settings) session() map[string]string {
	session := map[string]string{
		"client_encoding": "UTF8", "TimeZone": "UTC", "DateStyle": "ISO, YMD", "IntervalStyle": "postgres",
		"extra_float_digits": "3", "bytea_output": "hex",
		"application_name": s["application_name"], "options": s["options"], "search_path": s["currentSchema"],
	}
	maps.DeleteFunc(session, func(_, value string) bool { return value == "" })
	return session
}
