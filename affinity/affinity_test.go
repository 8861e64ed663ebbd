package affinity_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/grid/grid/affinity"
)

func TestKeysAreCanonicalText(t *testing.T) {
	type id int16
	for _, c := range []struct {
		value any
		want  string
	}{
		{int32(5), `["5"]`}, {"5", `["5"]`}, {id(-5), `["-5"]`}, {uint64(1 << 63), `["9223372036854775808"]`},
		{netip.MustParseAddr("::1"), `["::1"]`},
		{[]any{"a", 1}, `["a" "1"]`},
		{struct{ A, B any }{7, "x"}, `["7" "x"]`},
		{1.5, "not a float64"}, {nil, "nil"}, {[]byte("a"), "not a []uint8"}, {[]any{[]int{1}}, "not a []int"},
	} {
		key, err := affinity.KeyOf(c.value)
		if got := fmt.Sprintf("%q %v", []string(key), err); !strings.Contains(got, c.want) {
			t.Errorf("%#v: got %s, want %s", c.value, got, c.want)
		}
	}
}

func TestDecode(t *testing.T) {
	var key struct {
		Name string
		ID   int8
	}
	if err := (affinity.Key{"a", "-7"}).Decode(&key); err != nil || fmt.Sprint(key) != "{a -7}" {
		t.Errorf("got %v, %v", key, err)
	}
	for _, bad := range []affinity.Key{{"a", "007"}, {"a", "300"}, {"a", "x"}, {"a"}} {
		if bad.Decode(&key) == nil {
			t.Errorf("%v was decoded as %v", bad, key)
		}
	}
}

// The partitions of keys are part of the stored format.
func TestPartitionsNeverChange(t *testing.T) {
	// XXH64 of "" is ef46db3751d8e999, and of "a" d24ec4f1a98c6e5b.
	if empty, a := (affinity.Key{""}).Partition(256), (affinity.Key{"a"}).Partition(256); empty != 0x99 || a != 0x5b {
		t.Errorf("got partitions %#x and %#x", empty, a)
	}
}

func TestOwnershipIsEvenBeforeAndAfterADeath(t *testing.T) {
	owners := affinity.Owners(slices.Repeat([][]string{{"c", "a", "b"}}, 32))
	for _, dead := range []string{"", "a", "b", "c"} {
		owned := map[string]int{}
		for _, order := range owners {
			owned[order[slices.IndexFunc(order, func(n string) bool { return n != dead })]]++
		}
		if counts := slices.Collect(maps.Values(owned)); len(counts) < 2 || slices.Max(counts)-slices.Min(counts) > 2 {
			t.Errorf("without %q, the nodes own %v", dead, owned)
		}
	}
}

func TestPreferences(t *testing.T) {
	copies := []affinity.Copy{{Node: "a"}, {Node: "b1", Labels: map[string]string{"zone": "east"}}, {Node: "b2"}}
	for text, want := range map[string]string{
		"":                          "[a b1 b2] [0 1 2]",
		"_local":                    "[b2 a b1] [0 1 2]",
		"_only_local":               "[b2] [0 1 2]",
		"_prefer_nodes:x, b1":       "[b1 a b2] [0 1 2]",
		"_only_nodes:b*":            "[b1 b2] [0 1 2]",
		"_only_nodes:zone:east,a":   "[a b1] [0 1 2]",
		"_only_nodes:zone:*":        "[b1] [0 1 2]",
		"_shards:2,0,2":             "[a b1 b2] [0 2]",
		"_shards:1|_only_nodes:x":   "[] [1]",
		"_shards:3":                 "no partition 3",
		"_shards:":                  "not a partition",
		"_shards:0|_shards:1":       "unknown preference",
		"_only_nodes":               "needs nodes",
		"_replica":                  "unknown preference",
		"_local:a":                  "unknown preference",
		"_shards:0|_prefer_nodes:,": "needs nodes",
	} {
		p, err := affinity.ParsePreference(text)
		partitions, absent := p.Partitions(3)
		if got := fmt.Sprint(p.Order(0, copies, "b2"), partitions, err, absent); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestCustomPreferenceIsSteadyAndSpreads(t *testing.T) {
	copies, firsts := []affinity.Copy{{Node: "a"}, {Node: "b"}, {Node: "c"}}, map[string]bool{}
	for user := range 30 {
		p, _ := affinity.ParsePreference(fmt.Sprint("user", user))
		order := p.Order(5, copies, "a")
		if again := p.Order(5, []affinity.Copy{copies[2], copies[0], copies[1]}, "b"); !slices.Equal(order, again) {
			t.Errorf("the order went from %v to %v", order, again)
		}
		firsts[order[0]] = true
	}
	if len(firsts) != 3 {
		t.Errorf("only %v came first", firsts)
	}
}
