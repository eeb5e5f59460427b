package capture_test

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/goleak"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

const badSpan = beforeSpans + `{"traceId":"?"}` + afterSpans + "\n"

// namedLines has a span on each line, named by its number and padded with so many bytes.
func namedLines(from, to, padding int) (text string, names []string) {
	var lines strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&lines, `%s{"name":"%d","traceState":"%s"}%s`+"\n", beforeSpans, i, strings.Repeat("x", padding), afterSpans)
		names = append(names, strconv.Itoa(i))
	}
	return lines.String(), names
}

// recorder lists spans' names and warnings as they come.
func recorder(input io.Reader, events *[]string) *capture.Reader {
	return &capture.Reader{
		Stdin: input,
		Warn:  func(string) { *events = append(*events, "warning") },
		Traces: func(traces ptrace.Traces) {
			for span := range walk.Spans(traces) {
				*events = append(*events, span.Name())
			}
		},
	}
}

func TestLinesAreDeliveredInOrderUpToTheFirstError(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	before, names := namedLines(1, 3000, 1000)
	after, laterNames := namedLines(3002, 6000, 1000)
	heavy, _ := namedLines(3001, 3001, 33<<20)
	cutGzip := func(text string) string {
		zipped := gzipped(t, text)
		return zipped[:len(zipped)-4]
	}
	const flatSpan, atBadSpan = `{"name":"3001","attributes":{}}` + "\n", "standard input:3001: not valid OTLP"
	all := append([]string{"3001"}, laterNames...)
	for name, c := range map[string]struct {
		input, err string
		then       []string
	}{
		"another format":             {input: before + flatSpan + after, then: all},
		"a line too heavy to queue":  {input: before + heavy + after, then: all},
		"a cut line":                 {input: before + beforeSpans, then: []string{"warning"}},
		"two bad lines":              {input: before + badSpan + after + badSpan, err: atBadSpan},
		"bad, then another format":   {input: before + badSpan + flatSpan, err: atBadSpan},
		"bad, then not JSON":         {input: before + badSpan + "?", err: atBadSpan},
		"bad, then a cut line":       {input: before + badSpan + beforeSpans, err: atBadSpan},
		"bad, then cut compression":  {input: cutGzip(before + badSpan + after[:200_000]), err: atBadSpan},
		"not JSON, after good lines": {input: before + "?", err: "standard input:3001: not valid JSON"},
	} {
		var events []string
		if err := recorder(strings.NewReader(c.input), &events).Read(capture.Stdin); c.err == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, c.err, name)
		}
		require.GreaterOrEqual(t, len(events), len(names), name)
		assert.Equal(t, names, events[:len(names)], name)
		assert.Equal(t, strings.Join(c.then, " "), strings.Join(events[len(names):], " "), name)
	}
}

func TestHeavyLinesAreNotReadAhead(t *testing.T) {
	long, _ := namedLines(1, 1, 33<<20)
	for name, line := range map[string]string{"long": long, "many items": `{"resourceSpans":[],"a":[` + strings.Repeat("0,", items/2) + "0]}\n"} {
		var read int64
		var linesRead []int64
		reader := capture.Reader{
			Stdin:    io.MultiReader(strings.NewReader(line), strings.NewReader(line), strings.NewReader(line)),
			Progress: func(_ string, done, _ int64) { read = done },
			Traces:   func(ptrace.Traces) { linesRead = append(linesRead, read/int64(len(line))) },
		}
		require.NoError(t, reader.Read(capture.Stdin), name)
		assert.Equal(t, []int64{1, 2, 3}, linesRead, name)
	}
}

func TestCancellingStopsTheReading(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	text, _ := namedLines(1, 40, 1<<20)
	input := strings.NewReader(text)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reader := capture.Reader{Stdin: input, Traces: func(ptrace.Traces) { cancel() }}
	require.ErrorIs(t, reader.ReadContext(ctx, capture.Stdin), context.Canceled)
	assert.Positive(t, input.Len())
}
