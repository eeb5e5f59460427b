//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func textOf(t *testing.T, path string) string {
	text, err := os.ReadFile(fixture.Path(t, path))
	require.NoError(t, err)
	return string(text)
}

// inREADME returns the groups of each match of a pattern, which must have one.
func inREADME(t *testing.T, pattern string) [][]string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(textOf(t, "README.md"), -1)
	require.NotEmpty(t, matches, "the README has no %s", pattern)
	return matches
}

// readmeCode joins the README's blocks of one language.
func readmeCode(t *testing.T, language string) (code string) {
	for _, block := range inREADME(t, "(?s)```"+language+"\n(.*?)```") {
		code += block[1]
	}
	return code
}

// shell runs a line in the shell's own process, so that signals reach it.
func shell(t *testing.T, folder, line string) *exec.Cmd {
	command := exec.Command("sh", "-c", "exec "+line)
	command.Dir = folder
	command.Env = append(os.Environ(), "PATH="+fixture.Path(t, ".tools")+":"+os.Getenv("PATH"))
	return command
}

func outputOf(t *testing.T, command *exec.Cmd) string {
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

// scratchCheckout links to the sources and to sloctl, so that ocb does not replace the Collector that other tests are running.
func scratchCheckout(t *testing.T) string {
	root := t.TempDir()
	for _, folder := range []string{"dist", "examples"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, folder), 0o755))
	}
	for _, link := range []string{"builder-config.yaml", "go.mod", "go.sum", "internal", "sloprocessor", "sloconnector", "gglibreceiver", "dist/sloctl"} {
		require.NoError(t, os.Symlink(fixture.Path(t, link), filepath.Join(root, link)))
	}
	return root
}

func TestTheREADMEShowsTheQuickStartExample(t *testing.T) {
	assert.Equal(t, collectortest.Example(t, "quickstart.yaml"), readmeCode(t, "yaml"))
}

func TestTheREADMEsCommandsRunInTheirOrder(t *testing.T) {
	t.Parallel()
	checkout := scratchCheckout(t)
	for line := range strings.Lines(readmeCode(t, "sh")) {
		switch program := strings.Fields(line)[0]; {
		case strings.HasPrefix(line, "make demo"):
			assert.Contains(t, outputOf(t, shell(t, fixture.Path(t), line)), "requests met the SLO")
		case strings.HasPrefix(line, "make test"): // It is running already.
			assert.Contains(t, outputOf(t, shell(t, fixture.Path(t), "make --dry-run test")), "./test/e2e")
		case program == "ocb":
			outputOf(t, shell(t, checkout, line))
		case program == "dist/otelcol-slo":
			t.Run("a healthy vLLM without tracing", func(t *testing.T) { checkQuickStartIsOK(t, checkout, line) })
			t.Run("an overloaded vLLM, to which tracing is added", func(t *testing.T) { checkQuickStartInOverload(t, checkout, line) })
		case program == "export" || program == "vllm": // The recordings stand in for vLLM.
			assert.Contains(t, textOf(t, "docs/guides/vllm.md"), line)
			if _, endpoint, found := strings.Cut(line, "grpc://"); found {
				assert.Contains(t, readmeCode(t, "yaml"), fmt.Sprintf("grpc: {endpoint: %q}", strings.TrimSpace(endpoint)))
			}
		case program == "dist/sloctl":
			const month = 30 * 24 * time.Hour
			url := fakeprom.NewMonth(time.Now().Add(-month).Truncate(time.Hour), month, 1).Serve().Start(t)
			require.Contains(t, line, "http://prometheus:9090")
			assert.Contains(t, outputOf(t, shell(t, checkout, strings.Replace(line, "http://prometheus:9090", url, 1))), "%")
			assert.FileExists(t, filepath.Join(checkout, "month.html"))
		default:
			t.Errorf("no case runs the README's command %q", line)
		}
	}
}

// startQuickStart runs the README's YAML with free ports and short waits, until it has scraped all of a run's pages.
func startQuickStart(t *testing.T, checkout, line string, pages []string) (s *collectortest.Stage, statusAddress string) {
	s, statusAddress = collectortest.New(t), collectortest.Address(t)
	engine := collectortest.NewEngine(t, pages)
	yaml := readmeCode(t, "yaml")
	for shown, used := range map[string]string{
		`"127.0.0.1:4317"`:    strconv.Quote(s.GRPC),
		`"127.0.0.1:8000"`:    strconv.Quote(engine.Address),
		`"127.0.0.1:8890"`:    strconv.Quote(statusAddress),
		`"127.0.0.1:14317"`:   strconv.Quote(s.Address),
		"scrape_interval: 5s": "scrape_interval: 200ms",
		"  slo:\n":            "  slo:\n    flush_interval: 100ms\n    lateness: 0s\n",
		"service:\n":          "service:\n  telemetry: {metrics: {level: none}}\n",
	} {
		require.Contains(t, yaml, shown)
		yaml = strings.Replace(yaml, shown, used, 1)
	}
	require.NoError(t, os.WriteFile(filepath.Join(checkout, "examples/quickstart.yaml"), []byte(yaml), 0o600))
	var err error
	s.Collector, err = loopback.Start(shell(t, checkout, line), loopback.Ready)
	require.NoError(t, err)
	t.Cleanup(s.Collector.Kill)
	require.True(t, loopback.Eventually(engine.Done))
	return s, statusAddress
}

func checkQuickStartIsOK(t *testing.T, checkout, line string) {
	const calmScrapes = 13
	s, status := startQuickStart(t, checkout, line, fixture.Pages(t, "gpu-incident")[:calmScrapes])
	collectortest.AwaitState(t, status, "ok")
	s.Stop()
}

func checkQuickStartInOverload(t *testing.T, checkout, line string) {
	s, status := startQuickStart(t, checkout, line, fixture.Pages(t, "gpu-incident"))
	collectortest.AwaitState(t, status, "failing")
	s.Await(figures{abandoned: 359})
	// Both limits are measurable from the metrics alone, so there is a lower bound, and the truth lies between the two.
	const truth, aggregate = 539.0 / 1393, "slo.aggregate.attainment slo.window=5m slo.bound="
	assert.True(t, loopback.Eventually(func() bool {
		lower, upper := s.Metrics.Sum(aggregate+"lower"), s.Metrics.Sum(aggregate+"upper")
		return 0 < lower && lower <= truth && truth <= upper
	}))

	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/gpu-incident/spans.jsonl.gz")
	s.Await(figures{"slo.requests": 1034, "slo.offered.attainment slo.window=5m slo.bound=lower": truth})
	for _, row := range inREADME(t, "`(slo\\.[a-z.]+)`") {
		assert.NotEmpty(t, s.Metrics.Live(row[1]), row[1])
	}
	s.Stop()
	shown := readmeCode(t, "text")
	assert.True(t, slices.ContainsFunc(s.Spans(), func(span ptrace.Span) bool { return reads(span, shown) }), "no span reads\n%s", shown)
}

// reads tells whether a span has the attribute on each line, with seconds rounded to milliseconds.
func reads(span ptrace.Span, lines string) bool {
	for line := range strings.Lines(lines) {
		key, want, _ := strings.Cut(line, " ")
		value, found := span.Attributes().Get(key)
		if !found {
			return false
		}
		got := value.AsString()
		if value.Type() == pcommon.ValueTypeDouble {
			got = numbers.Decimals(value.Double(), 3)
		}
		if got != strings.TrimSpace(want) {
			return false
		}
	}
	return true
}

func TestTheREADMEsTableHasSloctlsFiguresAndTheClients(t *testing.T) {
	t.Parallel()
	rows := inREADME(t, `(?m)^\|\[.*\]\((testdata/.*?)\).*?\|(.*)\|(.*)\|\*\*(.*)\*\*(.*)\|$`)
	require.Len(t, rows, 5)
	for _, row := range rows {
		path, clientsSaw, spans, offered, remark := row[1], row[2], row[3], row[4], row[5]
		args := []string{"eval", "--slo", "server.ttft:500", "--slo", "server.tpot:50", path}
		var got struct {
			Lower   float64 `json:"attainment_lower"`
			Details struct {
				Engine struct {
					Lower  float64 `json:"offered_attainment_lower"`
					Upper  float64 `json:"offered_attainment_upper"`
					Outage float64 `json:"outage_seconds"`
				}
			}
		}
		require.NoError(t, json.Unmarshal([]byte(collectortest.Sloctl(t, append(args, "--json")...)), &got))
		engine := got.Details.Engine
		assert.Equal(t, spans, numbers.Percent(got.Lower), path)
		assert.Equal(t, offered, numbers.Between(numbers.Bounds{Lower: engine.Lower, Upper: engine.Upper}, numbers.Percent), path)
		assert.Equal(t, strings.Contains(remark, "outage"), engine.Outage > 0, path)
		if strings.Contains(remark, "name") {
			assert.Contains(t, collectortest.Sloctl(t, args...), "stalled (pod0)")
		}

		// The hung replica has no clients' log. Beside its 649 spans, 194 requests hang.
		truth := 649.0 / (649 + 194)
		if run, recorded := strings.CutPrefix(path, "testdata/captures/"); recorded {
			truth = fixture.ClientsMet(t, run, 0.5, 0.05)
		}
		assert.Equal(t, clientsSaw, numbers.Percent(truth), path)
		assert.True(t, engine.Lower <= truth && truth <= engine.Upper, "%s: the bounds hold what the clients saw", path)
	}
}
