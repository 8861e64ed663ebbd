package affinity

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A Copy is a live node that can serve reads of a partition.
type Copy struct {
	Node   string
	Labels map[string]string
}

// A Preference says which partitions to read, and from which of their copies.
// The zero value reads all of them from their owners.
type Preference struct {
	shards []int
	local  bool
	nodes  []string // patterns of names, or LABEL:PATTERN
	only   bool
	custom string
}

// ParsePreference reads a preference in Elasticsearch's syntax:
//
//	_local, _prefer_nodes:a,b                   those nodes first
//	_only_local, _only_nodes:a,b*,zone:east     those nodes or none
//	_shards:0,1                                 only those partitions; "|" and another may follow
//	any other text not starting with _          the same copies for the same text
func ParsePreference(text string) (p Preference, err error) {
	if list, ok := strings.CutPrefix(text, "_shards:"); ok {
		list, text, _ = strings.Cut(list, "|")
		for _, item := range splitList(list) {
			shard, err := strconv.Atoi(item)
			if err != nil || shard < 0 {
				return p, fmt.Errorf("preference _shards: %q is not a partition's number", item)
			}
			p.shards = append(p.shards, shard)
		}
	}
	switch name, list, _ := strings.Cut(text, ":"); {
	case !strings.HasPrefix(text, "_"):
		p.custom = text
	case text == "_local", text == "_only_local":
		p.local, p.only = true, text == "_only_local"
	case name == "_prefer_nodes", name == "_only_nodes":
		p.nodes, p.only = splitList(list), name == "_only_nodes"
		if slices.Contains(p.nodes, "") {
			return p, fmt.Errorf("preference %s needs nodes, as in %[1]s:a,b", name)
		}
	default:
		return p, fmt.Errorf("unknown preference %q; use _local, _only_local, _prefer_nodes:, _only_nodes:, _shards: or text without a leading _", text)
	}
	return p, nil
}

func splitList(list string) []string {
	items := strings.Split(list, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// Strict reports whether a read must fail rather than use another node.
func (p Preference) Strict() bool { return p.only }

// Partitions returns those to read, in order, of the given number.
func (p Preference) Partitions(count int) ([]int, error) {
	if p.shards == nil {
		all := make([]int, count)
		for i := range all {
			all[i] = i
		}
		return all, nil
	}
	if last := slices.Max(p.shards); last >= count {
		return nil, fmt.Errorf("there is no partition %d; they go from 0 to %d", last, count-1)
	}
	return slices.Compact(slices.Sorted(slices.Values(p.shards))), nil
}

// Includes reports whether the partition is one to read.
func (p Preference) Includes(partition int) bool {
	return p.shards == nil || slices.Contains(p.shards, partition)
}

// Order returns the nodes to read a partition from, best first, given its copies with the owner
// first and the node that is local to the reader.
func (p Preference) Order(partition int, copies []Copy, local string) []string {
	var wanted, others []string
	for _, c := range copies {
		if (p.local && c.Node == local) || slices.ContainsFunc(p.nodes, c.matches) {
			wanted = append(wanted, c.Node)
		} else if !p.only {
			others = append(others, c.Node)
		}
	}
	if p.custom != "" { // by rendezvous, so that a node's death moves only the reads that it had
		weight := func(node string) uint64 {
			return xxhash.Sum64String(fmt.Sprint(p.custom, "\x00", partition, "\x00", node))
		}
		slices.SortFunc(others, func(a, b string) int { return cmp.Compare(weight(a), weight(b)) })
	}
	return append(wanted, others...)
}

func (c Copy) matches(pattern string) bool {
	text, has := c.Node, true
	if label, value, ok := strings.Cut(pattern, ":"); ok {
		text, has = c.Labels[label]
		pattern = value
	}
	matched, _ := path.Match(pattern, text) // a malformed pattern is plain text
	return has && (matched || pattern == text)
}
