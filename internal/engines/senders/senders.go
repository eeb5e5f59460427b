// Package senders remembers when each engine's latest spans ended. That tells an engine that drained
// from one that died, and one whose scrape fails from one that is down.
package senders

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

const (
	maxSenders = 10_000
	// LiveEnds is enough in a Collector, where spans and scrapes arrive together. Reading files needs all of them.
	LiveEnds = 1024
)

// NameKeys are the resource attributes that may name an engine, best first.
var NameKeys = [...]string{"k8s.pod.name", "service.instance.id", "server.address", "host.name"}

// Names are the values of NameKeys.
type Names [len(NameKeys)]string

// NamesOf reads them from a resource.
func NamesOf(resource pcommon.Map) (names Names) {
	for i, key := range NameKeys {
		if value, found := resource.Get(key); found {
			names[i] = selector.Clean(value.AsString())
		}
	}
	return names
}

// Best returns the most specific name, or "".
func (n Names) Best() string { return cmp.Or(n[:]...) }

// includes reports whether a sender has the engine's pod name or instance id. An address or a host may have several engines.
func (n Names) includes(engine Names) bool {
	return slices.ContainsFunc(engine[:2], func(name string) bool { return name != "" && slices.Contains(n[:], name) })
}

// key identifies a sender of spans.
type key struct {
	names   Names
	process string
	group   selector.Group
}

// Log holds the end times of each sender's latest spans. It is safe for concurrent use.
type Log struct {
	// MaxEnds bounds the ends kept of each sender. It is LiveEnds or more. Set it before use.
	MaxEnds int

	mu   sync.Mutex
	ends map[key]*[]int64
}

// Add records the end times of some spans, in Unix nanoseconds.
func (l *Log) Add(resource pcommon.Map, group []byte, ends []int64) {
	k := key{names: NamesOf(resource), group: selector.Group(group)}
	if process, found := resource.Get("vllm.process_id"); found {
		k.process = selector.Clean(process.AsString())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := l.ends[k]
	if kept == nil {
		if len(l.ends) >= maxSenders {
			return
		}
		if l.ends == nil {
			l.ends = map[key]*[]int64{}
		}
		kept = new([]int64)
		l.ends[k] = kept
	}
	if len(*kept)+len(ends) > l.MaxEnds {
		*kept = slices.Delete(*kept, 0, len(*kept)/2)
	}
	*kept = append(*kept, ends...)
}

// Forget drops the senders whose latest span ended before a time.
func (l *Log) Forget(before time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for k, ends := range l.ends {
		if len(*ends) == 0 || (*ends)[len(*ends)-1] < before.UnixNano() {
			delete(l.ends, k)
		}
	}
}

// Engine is an engine's identity, as its scrapes give it.
type Engine struct {
	Names Names
	Group selector.Group
	// Alone is true if no other engine of its group answers scrapes, so that any span of the group may be its own.
	Alone bool
}

// Between counts an engine's spans that ended in (from, to], and returns the last one's end.
// If no sender has the engine's name, it counts those of the group's senders that sent nothing in the last third of that time.
func (l *Log) Between(e Engine, from, to int64) (count float64, last int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var isNamed bool
	for k := range l.ends {
		isNamed = isNamed || k.names.includes(e.Names)
	}
	for k, ends := range l.ends {
		if (isNamed && !k.names.includes(e.Names)) || k.group.Contradicts(e.Group) {
			continue
		}
		own, ownLast := between(*ends, from, to)
		if isNamed || e.Alone || ownLast <= to-(to-from)/3 {
			count, last = count+own, max(last, ownLast)
		}
	}
	return count, last
}

func between(ends []int64, from, to int64) (count float64, last int64) {
	for _, end := range ends {
		if from < end && end <= to {
			count, last = count+1, max(last, end)
		}
	}
	return count, last
}
