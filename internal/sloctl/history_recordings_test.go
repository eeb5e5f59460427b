package sloctl

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

func during(from, to time.Time) string {
	return " " + strings.Join(fakeprom.Period(from, to), " ") + " "
}

// assertSameEngines compares what two evaluations say of the engines: shares within a point, and counts within a hundredth of all.
func assertSameEngines(t *testing.T, want, got map[string]any) {
	t.Helper()
	require.Positive(t, want["details/engine/offered"])
	for path, value := range want {
		number, isNumber := value.(float64)
		switch {
		case !strings.HasPrefix(path, "details/engine/") || strings.HasSuffix(path, "s") && !isNumber:
		case !isNumber:
			assert.Equal(t, value, got[path], path)
		case strings.Contains(path, "attainment"):
			assert.InDelta(t, number, got[path], 0.01, path)
		default:
			assert.InDelta(t, number, got[path], 0.01*want["details/engine/offered"].(float64), path)
		}
	}
}

func TestARecordingInAServerGivesTheFiguresOfItsFiles(t *testing.T) {
	for _, recording := range fakeprom.Recordings(t) {
		t.Run(recording.Name, func(t *testing.T) {
			line := "eval --json --by gen_ai.request.model --slo server.ttft:500 --slo server.e2e:10000 --target 0.9 "
			if recording.Name == "litellm" {
				line = strings.ReplaceAll(line, "server.", "client.")
			}
			var store fakeprom.Store
			period := during(store.AddRecording(t, recording.Name))
			want := sloctl(t, "", line+strings.Join(recording.Folders, " ")).objects(t)
			got := sloctl(t, "", line+period+fakeprom.Serve(store.Matrix()).Start(t)).objects(t)
			require.Len(t, got, len(want))
			for i := range want {
				assertSameEngines(t, want[i], got[i])
			}
		})
	}
}
