package incidents

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestManyReplicasOrModelsStayWithinTheStoreFor300Days(t *testing.T) {
	calm := phase{length: 100 * day, missed: 0.003}
	phases := []phase{calm, bad(phase{length: time.Hour, traffic: 3}), calm, bad(phase{length: time.Hour, pace: 4}), calm}
	for name, s := range map[string]story{
		"10 models of 100 replicas": {replicas: 100, step: 6 * time.Hour, phases: phases, others: 9},
		"200 models of 4":           {replicas: 4, step: 2 * time.Hour, phases: phases, others: 199},
	} {
		before := heapBytes()
		record := s.record()
		taken, fullness := heapBytes()-before, float64(len(record.cells))/float64(record.room)
		assert.Less(t, taken/fullness*float64(1+s.others), 1.2*storeBytes, name)

		found := Find(Sources{Spans: new(Store).NewRecord(0.99), Scrapes: []*Record{record}}).Incidents
		require.Equal(t, []string{"2400h0m0s to 2401h0m0s", "4801h0m0s to 4802h0m0s"}, times(found), name)
		assert.Equal(t, []Cause{MoreTraffic, SlowerEngine}, []Cause{found[0].Cause, found[1].Cause}, name)
	}
}

func TestARecordWithLittleRoomKeepsFewerIncidentsAndNotVaguerOnes(t *testing.T) {
	flapping := slices.Repeat([]phase{calmPhase, bad(phase{traffic: 2})}, 150)
	found := story{phases: flapping, step: time.Minute, others: 5000}.incidents()
	require.Len(t, found, 6)
	for _, i := range found {
		assert.Equal(t, 5*time.Minute, time.Duration(i.End-i.Start))
		assert.Equal(t, MoreTraffic, i.Cause)
	}
}
