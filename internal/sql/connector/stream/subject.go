package stream

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// ownPrefixes begin the names of Grid's streams, and of all buckets.
var ownPrefixes = []string{"GRID_", "KV_", "OBJ_"}

func checkName(name string) error {
	if slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return fmt.Errorf("names that begin with %s are kept for Grid's own streams and buckets", strings.Join(ownPrefixes, ", "))
	}
	return nil
}

// checkSubject refuses a subject, with wildcards or without, that may be one of Grid's or of NATS itself.
func checkSubject(subject string) error {
	first, _, _ := strings.Cut(subject, ".")
	if slices.Contains([]string{"grid", "_INBOX", "_R_", "_GR_", "*", ">"}, first) || strings.HasPrefix(first, "$") {
		return fmt.Errorf("the subject %q overlaps those of Grid and NATS (grid.>, _INBOX.> and $…); begin it with another word", subject)
	}
	return nil
}

// maxSubject keeps a protocol line under the size at which a server drops its client.
const maxSubject = 1 << 10

func valid(subject string) bool { return len(subject) <= maxSubject && server.IsValidSubject(subject) }

func literal(subject string) bool { return valid(subject) && server.IsValidLiteralSubject(subject) }

// overlaps reports whether some message could match both the subject and one of the filters.
func overlaps(subject string, filters ...string) bool {
	return slices.ContainsFunc(filters, func(filter string) bool { return server.SubjectsCollide(subject, filter) })
}
