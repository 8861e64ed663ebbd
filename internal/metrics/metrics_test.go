package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/grid/grid/internal/steward"
	"github.com/grid/grid/internal/tally"
	"github.com/grid/grid/internal/token"
	"github.com/grid/grid/internal/worker"
)

var secret = token.New()

func scrape(s Snapshot, authorization string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", authorization)
	Handler(secret, func(context.Context) Snapshot { return s }).ServeHTTP(response, request)
	return response
}

func show(s Snapshot) string { return scrape(s, "Bearer "+secret.Metrics()).Body.String() }

func TestScrapesNeedASecret(t *testing.T) {
	for authorization, want := range map[string]int{
		"Bearer " + secret.Metrics():      http.StatusOK,
		"bearer " + string(secret):        http.StatusOK,
		"":                                http.StatusUnauthorized,
		"Bearer ":                         http.StatusUnauthorized,
		secret.Metrics():                  http.StatusUnauthorized,
		"Bearer " + token.New().Metrics(): http.StatusUnauthorized,
	} {
		got := scrape(Snapshot{}, authorization)
		if got.Code != want || strings.Contains(got.Body.String(), "grid_ready") != (want == http.StatusOK) {
			t.Errorf("%q: got %d %.80q, want %d", authorization, got.Code, got.Body, want)
		}
	}
}

func TestBucketsAddUp(t *testing.T) {
	var took tally.Durations
	for _, d := range []time.Duration{0, time.Second, time.Second + 1, 2 * time.Hour} {
		took.Add(d)
	}
	var k Keeper
	k.Runs.Took = took.Read()
	text := show(Snapshot{Keeper: &k})
	for _, want := range []string{`bucket{le="0.00025"} 1`, `bucket{le="1"} 2`, `bucket{le="2.5"} 3`, `bucket{le="3600"} 3`, `count 4`, `sum 7202.000000001`} {
		if !strings.Contains(text, "grid_run_duration_seconds_"+want+"\n") {
			t.Errorf("%s is missing", want)
		}
	}
}

func TestAStoreThatIsDownGivesNoGoodNews(t *testing.T) {
	if text := show(Snapshot{Cluster: &Cluster{}}); !strings.Contains(text, "grid_cluster_healthy 0") || strings.Contains(text, "grid_cluster_parts") {
		t.Error(text)
	}
}

func TestTheManualHasExactlyTheMetrics(t *testing.T) {
	text := show(Snapshot{
		Disk: &Disk{}, Worker: &worker.Stats{}, Keeper: &Keeper{},
		Cluster: &Cluster{Status: steward.Status{Data: []steward.DataStatus{{}}}, SQLJobs: map[string]int64{}},
	})
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
	manual, err := os.ReadFile("../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	if served, described := names(text), names(string(manual)); !slices.Equal(served, described) {
		t.Errorf("served:\n%v\ndescribed:\n%v", served, described)
	}
}

func names(text string) (found []string) {
	for _, match := range regexp.MustCompile(`\b(grid_[a-z_]+?)(_bucket|_sum|_count)?\b`).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}
