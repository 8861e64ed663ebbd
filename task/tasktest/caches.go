package tasktest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grid/grid/cache"
	"github.com/grid/grid/internal/cacheop"
	"github.com/grid/grid/internal/ident"
)

// NewCaches returns a catalog of caches in memory, for a test to fill and to check with
// [cache.OpenIn]. Its records behave as a cluster's do, but cannot be watched or queried with SQL.
func NewCaches() cache.Catalog {
	return cache.Catalog{Backend: &memory{
		namespaces: map[string]cacheop.Namespace{},
		caches:     map[string]cacheop.Info{},
		records:    map[table]map[string]cacheop.State{},
	}}
}

// Caches gives a task the caches of a catalog from [NewCaches].
func Caches(catalog cache.Catalog) Option { return func(h *harness) { h.caches = catalog.Backend } }

type memory struct {
	mu         sync.Mutex
	namespaces map[string]cacheop.Namespace
	caches     map[string]cacheop.Info
	records    map[table]map[string]cacheop.State
	position   uint64
}

type table struct {
	content   string
	partition int
}

func (m *memory) Call(_ context.Context, call *cacheop.Call) (reply cacheop.Reply, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case call.Admin != nil:
		return m.obey(call.Admin)
	case call.Scan != nil:
		return m.scan(call.Scan)
	case call.Locate != nil:
		return m.locate(call.Locate)
	case call.Watch != nil:
		return reply, errors.New("tasktest cannot watch a cache")
	case call.Query != nil:
		return reply, cacheop.Failf(cacheop.Invalid, "tasktest cannot run SQL, whose engine is in the nodes; test this task on one, through package client")
	}
	for i := range call.Requests {
		reply.Responses = append(reply.Responses, m.serve(&call.Requests[i]))
	}
	return reply, nil
}

func (m *memory) find(name string) (cacheop.Info, error) {
	name, _, err := cacheop.ParseName(name)
	info, ok := m.caches[name]
	if err == nil && !ok {
		err = cacheop.Missing(name)
	}
	return info, err
}

func (m *memory) serve(r *cacheop.Request) cacheop.Response {
	targets := make([]cacheop.Target, len(r.Caches))
	for i, ref := range r.Caches {
		info, err := m.find(ref.Name)
		if err != nil {
			return cacheop.Response{Failure: cacheop.AsFailure(err, cacheop.Invalid)}
		}
		targets[i] = cacheop.Target{Content: info.Content, TTL: info.Namespace.TTL}
	}
	d := cacheop.Draft{Position: m.position, Now: time.Now().UnixMilli(), Read: func(content, entry string) cacheop.State {
		return m.records[table{content, r.Partition}][entry]
	}}
	response := d.Run(r, targets)
	for _, change := range d.Changes {
		t := table{change.Content, r.Partition}
		if m.records[t] == nil {
			m.records[t] = map[string]cacheop.State{}
		}
		if m.position, m.records[t][change.Key] = change.Generation, change.State; change.Value == nil {
			delete(m.records[t], change.Key)
		}
	}
	return response
}

func (m *memory) scan(scan *cacheop.Scan) (reply cacheop.Reply, err error) {
	info, err := m.find(scan.Cache.Name)
	for _, record := range m.records[table{info.Content, scan.Partition}] {
		if err == nil && !record.Expired(time.Now().UnixMilli()) {
			reply.Size.Records, reply.Size.Bytes = reply.Size.Records+1, reply.Size.Bytes+int64(len(record.Key)+len(record.Value))
			err = scan.Sift(&reply.Page, record)
		}
	}
	return reply, err
}

func (m *memory) locate(l *cacheop.Locate) (reply cacheop.Reply, err error) {
	info, err := m.find(l.Cache.Name)
	for p := range info.Partitions() {
		if l.Partitions == nil || slices.Contains(l.Partitions, p) {
			reply.Locations = append(reply.Locations, cacheop.Location{Partition: p})
		}
	}
	reply.Caches = []cacheop.Info{info}
	return reply, err
}

func (m *memory) obey(cmd *cacheop.Admin) (reply cacheop.Reply, err error) {
	switch cmd.Verb {
	case cacheop.ListCaches:
		reply.Caches = slices.SortedFunc(maps.Values(m.caches), func(a, b cacheop.Info) int { return strings.Compare(a.Name, b.Name) })
	case cacheop.ListNamespaces:
		reply.Namespaces = slices.SortedFunc(maps.Values(m.namespaces), func(a, b cacheop.Namespace) int { return strings.Compare(a.Name, b.Name) })
	case cacheop.CreateNamespace:
		if cmd.Namespace, err = cmd.Namespace.Complete(1); err == nil {
			m.namespaces[cmd.Namespace.Name] = cmd.Namespace
		}
	case cacheop.DropNamespace:
		delete(m.namespaces, cmd.Name)
	case cacheop.CreateCache:
		err = m.create(cmd.Name, cmd.Config)
	default:
		return m.obeyForCache(cmd)
	}
	return reply, err
}

func (m *memory) obeyForCache(cmd *cacheop.Admin) (cacheop.Reply, error) {
	info, err := m.find(cmd.Name)
	switch {
	case err != nil:
	case cmd.Verb == cacheop.DropCache:
		delete(m.caches, info.Name)
	case cmd.Verb == cacheop.ClearCache:
		info.Content = ident.New()
		m.caches[info.Name] = info
	}
	return cacheop.Reply{Caches: []cacheop.Info{info}}, err
}

func (m *memory) create(name string, config cacheop.Config) error {
	name, namespace, err := cacheop.ParseName(name)
	if err := errors.Join(err, config.Validate()); err != nil {
		return err
	}
	if _, ok := m.namespaces[namespace]; !ok && namespace != cacheop.DefaultNamespace {
		return cacheop.Failf(cacheop.NoCache, "no namespace %q", namespace)
	} else if !ok {
		m.namespaces[namespace], _ = cacheop.Namespace{Name: namespace}.Complete(1) // the defaults are valid
	}
	if old, ok := m.caches[name]; !ok {
		m.caches[name] = cacheop.Info{Name: name, Config: config, Namespace: m.namespaces[namespace], ID: config.ID(namespace), Content: ident.New()}
	} else if old.ID != config.ID(namespace) {
		return cache.ErrExists
	}
	return nil
}
