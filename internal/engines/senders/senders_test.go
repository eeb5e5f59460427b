package senders

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

func named(key, name string) pcommon.Map {
	resource := pcommon.NewMap()
	resource.PutStr(key, name)
	return resource
}

func TestWhoseSpansTheyAre(t *testing.T) {
	log := Log{MaxEnds: LiveEnds}
	log.Add(named("host.name", "pod-a"), []byte("m"), []int64{10, 95})
	log.Add(named("vllm.process_id", "1"), []byte("m"), []int64{10, 20, 60})
	log.Add(named("vllm.process_id", "2"), []byte("m"), []int64{10, 20, 30, 70})
	log.Add(named("vllm.process_id", "3"), []byte("other"), []int64{10})
	for claim, c := range map[string]struct {
		engine Engine
		count  float64
		last   int64
	}{
		"a sender with its name has them all":             {Engine{Names: Names{"pod-a"}, Group: "m"}, 2, 95},
		"without one, they are of those that fell silent": {Engine{Names: Names{"pod-b"}, Group: "m"}, 3, 60},
		"a host's name is not an engine's own":            {Engine{Names: Names{3: "pod-a"}, Group: "m"}, 3, 60},
		"the only engine has all of its group's":          {Engine{Group: "m", Alone: true}, 9, 95},
	} {
		count, last := log.Between(c.engine, 0, 100)
		assert.Equal(t, c.count, count, claim)
		assert.Equal(t, c.last, last, claim)
	}
}

func TestTheLogIsBounded(t *testing.T) {
	log, most := Log{MaxEnds: LiveEnds}, 0.0
	for end := range int64(3000) {
		log.Add(named("k8s.pod.name", "busy"), nil, []int64{1 + end})
		kept, _ := log.Between(Engine{Alone: true}, 0, 3000)
		most = max(most, kept)
	}
	assert.Equal(t, 1024.0, most)
	for i := range 10_005 {
		log.Add(named("k8s.pod.name", fmt.Sprint(i)), nil, []int64{1})
	}
	assert.Equal(t, 10_000, len(log.ends))
	log.Forget(time.Unix(0, 2))
	assert.Equal(t, 1, len(log.ends))
}
