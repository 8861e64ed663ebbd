package job_test

import (
	"testing"

	"github.com/grid/grid/internal/exampletest"
)

// t stands in the examples for the *testing.T of a test.
var t = &exampletest.T{}

func TestMain(m *testing.M) { t.Run(m) }
