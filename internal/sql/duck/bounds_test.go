package duck

import "testing"

func TestOneValueCannotTakeAllMemory(t *testing.T) {
	_, c := open(t)
	for call, want := range map[string]string{
		"range(3), range(1, 3), range(9, 0, -4), range(1, 5, 0), range(NULL)":                       `[[0,1,2],[1,2],[9,5,1],[],null]`,
		"generate_series(2), len(range(DATE '2020-01-01', DATE '2020-01-03', INTERVAL 1 DAY))":      `[[0,1,2],2]`,
		"repeat('ab', 2), repeat([1], 2), 'a'.repeat(3), lpad('7', 3, '0'), list_resize([1], 2, 5)": `["abab",[1,1],"aaa","007",[1,5]]`,
		"count(*) FROM range(20_000_000)":                                                           `[20000000]`,
	} {
		wantRows(t, c, "SELECT "+call, want)
	}
	for _, call := range []string{
		"range(20_000_000)", "generate_series(1, 20_000_000)", "range(0, 40_000_000, 2)", "repeat('abcd', 5_000_000)",
		"range(DATE '2000-01-01', DATE '2001-01-01', INTERVAL 1 SECOND)", "rpad('', 20_000_000, 'x')", "array_resize([1], 20_000_000)",
	} {
		_, _, err := query(c, "SELECT len("+call+")", nil)
		_ = wantError(t, err, "Invalid Input", "past the limit")
	}
}
