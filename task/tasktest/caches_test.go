package tasktest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/task/tasktest"
)

func TestSQLIsRefused(t *testing.T) {
	_, err := tasktest.NewCaches().Exec(t.Context(), "DELETE FROM person")
	if !strings.Contains(fmt.Sprint(err), "tasktest cannot run SQL") || errors.Is(err, cache.ErrUnknownOutcome) {
		t.Errorf("got %v", err)
	}
}
