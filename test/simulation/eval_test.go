package simulation

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// The exit codes of eval --gate.
const (
	exitPassed    = 0
	exitFailed    = 1
	exitUndecided = 3
)

type evaluation struct {
	Offered float64
	Details struct {
		Group  map[string]string
		Gate   string
		Engine struct {
			counts
			OfferedLower *float64 `json:"offered_attainment_lower"`
			OfferedUpper *float64 `json:"offered_attainment_upper"`
			Lower        *float64 `json:"attainment_lower"`
			Upper        *float64 `json:"attainment_upper"`
		}
	}
}

// askEval records a run in files, and gates on them.
func askEval(t *testing.T, run *fleetsim.Run, said *answers) {
	folder := filepath.Join(cmp.Or(*keep, t.TempDir()), fmt.Sprint("seed-", run.Scenario.Seed))
	require.NoError(t, os.Mkdir(folder, 0o700))
	if *keep == "" {
		defer os.RemoveAll(folder) //nolint:errcheck // Thousands of runs would fill the disk before the test's own cleanup.
	}
	require.NoError(t, run.WriteFiles(folder, start))
	evalOf(t, run, said, append(evalArguments(run.Scenario), folder))
	said.evalMessages = strings.ReplaceAll(said.evalMessages, folder+string(filepath.Separator), "")
}

func evalOf(t *testing.T, run *fleetsim.Run, said *answers, arguments []string) {
	said.askedEval = true
	var stdout, stderr bytes.Buffer
	said.exitCode = sloctl.Run(t.Context(), "test", arguments, strings.NewReader(""), &stdout, &stderr)
	said.evalMessages = stderr.String()

	for line := range bytes.Lines(stdout.Bytes()) {
		var e evaluation
		require.NoError(t, json.Unmarshal(line, &e))
		engine := e.Details.Engine
		r := reading{
			View: evalView, Model: cmp.Or(e.Details.Group[fleetsim.ModelKey], unnamedModel), Verdict: e.Details.Gate,
			Lower: engine.OfferedLower, Upper: engine.OfferedUpper, Counts: engine.counts,
		}
		if r.Upper == nil && run.Scenario.Tracing == fleetsim.NoSpans {
			r.Lower = engine.Lower
			r.Upper = engine.Upper
		}
		r.Counts.Judged = e.Offered
		said.readings = append(said.readings, r)
	}
}

func evalArguments(s fleetsim.Scenario) []string {
	arguments := []string{"eval", "--json", "--gate", "--by", fleetsim.ModelKey, "--target", fmt.Sprint(s.Policy.Target)}
	for key, limit := range s.Policy.Limits() {
		arguments = append(arguments, "--slo", fmt.Sprintf("%s:%d", key, limit.Milliseconds()))
	}
	if s.Policy.IgnoreStopped {
		arguments = append(arguments, "--ignore-stopped")
	}
	if s.SplitsPrefill() {
		arguments = append(arguments, "--prefill", fmt.Sprintf("%s=%s", fleetsim.RoleKey, fleetsim.Prefill))
	}
	return arguments
}
