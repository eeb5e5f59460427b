package capture_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type content struct{ spans, points, requests, warnings int }

func (c *content) bench(string, source.BenchRun) func(*source.Request) {
	return func(*source.Request) { c.requests++ }
}

func read(input io.Reader) (got content, err error) {
	reader := capture.Reader{
		Stdin: input, Bench: got.bench, Warn: func(string) { got.warnings++ },
		Traces:  func(traces ptrace.Traces) { got.spans += traces.SpanCount() },
		Metrics: func(metrics pmetric.Metrics) { got.points += metrics.DataPointCount() },
		Scrape:  func(s *capture.Scrape) { got.points += s.Metrics.DataPointCount() },
	}
	err = reader.Read(capture.Stdin)
	return got, err
}

func expect(t *testing.T, want content, input, name string) {
	t.Helper()
	got, err := read(iotest.HalfReader(strings.NewReader(input)))
	require.NoError(t, err, name)
	assert.Equal(t, want, got, name)
}

func gzipped(t *testing.T, text string) string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return zipped.String()
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	spans := fixture.Read(t, "captures/edge/spans.jsonl.gz")
	var pretty bytes.Buffer
	require.NoError(t, json.Indent(&pretty, []byte("["+strings.ReplaceAll(strings.TrimSpace(spans), "\n", ",")+"]"), "", "\t"))
	for _, clean := range []string{spans, pretty.String(), fixture.Read(t, "captures/edge/metrics-after.prom.gz")} {
		want, err := read(strings.NewReader(clean))
		require.NoError(t, err)
		require.True(t, want.spans == 91 || want.points > 40)
		variants := map[string]string{
			"mark": "\uFEFF" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "gzip": gzipped(t, "\uFEFF"+clean),
			"blank lines": "\n\n" + strings.ReplaceAll(clean, "\n", "\n \n"), "no last new line": strings.TrimSpace(clean),
		}
		for name, encoding := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
			variants[name], err = unicode.UTF16(encoding, unicode.UseBOM).NewEncoder().String(clean)
			require.NoError(t, err)
			_, err = read(strings.NewReader(variants[name][2:]))
			require.ErrorContains(t, err, "or as UTF-16 with a byte order mark", name)
		}
		for name, text := range variants {
			expect(t, want, text, name)
		}
	}
}

func frame(message []byte) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(message)))) + string(message)
}

func TestProtobufAndCutOffEnds(t *testing.T) {
	spans, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(fixture.Spans(3, fixture.Attributes{fixture.TTFT: 1}))
	require.NoError(t, err)
	points, err := (&pmetric.ProtoMarshaler{}).MarshalMetrics(fixture.Scrape(t, "a_b 1\n", time.Now()))
	require.NoError(t, err)
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	expect(t, content{spans: 3}, string(spans), "bare")
	expect(t, content{spans: 6, points: 1}, frame(spans)+frame(points)+frame(spans), "framed")
	expect(t, content{spans: 3}, frame(encoder.EncodeAll(spans, nil)), "compressed frames")
	expect(t, content{spans: 3, warnings: 1}, frame(spans)+frame(spans)[:20], "a cut frame")
	zipped := gzipped(t, frame(spans))
	expect(t, content{spans: 3, warnings: 1}, zipped[:len(zipped)-4], "cut gzip")
	expect(t, content{points: 1, warnings: 1}, "a_b 1\nc_d{x=\"", "a cut scrape")
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestAnEndlessDocumentIsRefused(t *testing.T) {
	_, err := read(io.MultiReader(strings.NewReader("{}\n{\"a\":\""), endless('x')))
	require.ErrorContains(t, err, "standard input:2: one line or document may be at most")
	_, err = read(strings.NewReader(frame([]byte{0x0a, 0}) + "\x7f\xff\xff\xff"))
	require.ErrorContains(t, err, "message 2: one line or document may be at most")
}

func TestScrapesAreOrderedByNameAndThenByCounts(t *testing.T) {
	folder := t.TempDir()
	for name, count := range map[string]string{"after": "9", "before": "1", "x-1790000005000": "5", "1790000000.5": "2", "middle": "3"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("vllm:request_success_total "+count+"\n"), 0o600))
	}
	var scrapes []*capture.Scrape
	require.NoError(t, (&capture.Reader{Scrape: func(s *capture.Scrape) { scrapes = append(scrapes, s) }}).Read(folder))
	var order []string
	for _, s := range capture.Order(scrapes, time.Now(), time.Now(), nil) {
		order = append(order, filepath.Base(s.File)+" "+s.Time.AsTime().Sub(time.Unix(1790000000, 0)).String())
	}
	assert.Equal(t, []string{"before -500ms", "1790000000.5 500ms", "middle 1.5s", "x-1790000005000 5s", "after 6s"}, order)
}

func TestTheFirstBadScrapeIsTheOneReported(t *testing.T) {
	folder := t.TempDir()
	const good = "# TYPE other histogram\nother_bucket{le=\"1\"} 1\nother_count 1\n"
	for name, text := range map[string]string{"a": good, "b": good + "vllm:num_requests_running x\n", "c": good + "d{ 1\n", "d": `{"resourceSpans":1}`} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	err := (&capture.Reader{SkipUnreadBuckets: true}).Read(folder)
	require.ErrorContains(t, err, filepath.Join(folder, "b")+":4: not a valid Prometheus scrape")
}
