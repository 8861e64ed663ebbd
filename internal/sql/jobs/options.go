package jobs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/grid/grid/internal/store"
)

const (
	deadLetterOption = "deadLetter"
	snapshotOption   = "initialSnapshotName"
	guaranteeOption  = "processingGuarantee"
)

var (
	createOptions = []string{deadLetterOption, snapshotOption, guaranteeOption}
	resumeOptions = []string{deadLetterOption, guaranteeOption}

	// guarantees are Hazelcast's. Each gets the strongest.
	guarantees = []string{"exactlyOnce", "atLeastOnce", "none"}
)

// configure applies options that are among the known ones.
func (k *Keeper) configure(ctx context.Context, job *store.SQLJob, given map[string]string, known []string) error {
	options := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		option, ok := spelling(known, name)
		if !ok {
			return invalid("unknown option %.80q; the options here are %s", name, strings.Join(known, ", "))
		}
		options[option] = given[name]
	}
	if value, set := options[guaranteeOption]; set {
		if _, ok := spelling(guarantees, value); !ok {
			return invalid("%s cannot be %.80q; use one of %s", guaranteeOption, value, strings.Join(guarantees, ", "))
		}
	}
	if name, set := options[snapshotOption]; set {
		if err := k.startFrom(ctx, job, name); err != nil {
			return err
		}
	}
	if name, set := options[deadLetterOption]; set { // last, since it may make a cache
		return k.setDeadLetter(ctx, job, name)
	}
	return nil
}

func spelling(words []string, word string) (string, bool) {
	for _, w := range words {
		if strings.EqualFold(w, word) {
			return w, true
		}
	}
	return "", false
}
