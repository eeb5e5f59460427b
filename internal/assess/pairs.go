package assess

import (
	"cmp"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Pair is a group of requests and the engines that served them. Either may be nil.
type Pair struct{ Requests, Engines *tally.GroupCounts }

// Pairs matches groups of requests with groups of engines, only where they surely cover the same requests.
// Either each is the only one and none of their values differ, or they are equal and the engines have every dimension.
func Pairs(p *tally.PolicySnapshot, dimensions []string) (list []Pair) {
	if len(p.Requests) == 1 && len(p.Engines) == 1 && !p.Requests[0].Group.Contradicts(p.Engines[0].Group) {
		return []Pair{{&p.Requests[0], &p.Engines[0]}}
	}
	at := map[selector.Group]int{}
	for i := range p.Requests {
		at[p.Requests[i].Group] = i
		list = append(list, Pair{Requests: &p.Requests[i]})
	}
	for i := range p.Engines {
		engines := &p.Engines[i]
		if j, found := at[engines.Group]; found && len(Attributes(engines.Group, dimensions)) == len(dimensions) {
			list[j].Engines = engines
		} else {
			list = append(list, Pair{Engines: engines})
		}
	}
	return list
}

// Attributes returns a group's values by their exported names.
func Attributes(group selector.Group, dimensions []string) map[string]string {
	attributes := map[string]string{}
	for name, value := range group.Values(dimensions) {
		attributes[selector.Exported(name)] = value
	}
	return attributes
}

// Key is the group that names the pair: that of the requests, unless only the engines have a value.
func (p Pair) Key(dimensions []string) selector.Group {
	key := cmp.Or(p.Requests, p.Engines).Group
	if p.Engines != nil && key != selector.Overflow && len(Attributes(key, dimensions)) == 0 {
		return p.Engines.Group
	}
	return key
}

func nameOf(group selector.Group, dimensions []string) string {
	switch {
	case group == selector.Overflow:
		return "all further groups"
	case len(dimensions) == 0:
		return "all requests"
	}
	var values []string
	for _, value := range group.Values(dimensions) {
		values = append(values, value)
	}
	return cmp.Or(strings.Join(values, ", "), "requests with no "+strings.Join(dimensions, " or "))
}
