package capture_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	items                        = 2_000_000
	tooMany, tooDeep             = "at most 2000000 items", "at most 100 levels"
	beforeSpans, afterSpans      = `{"resourceSpans":[{"scopeSpans":[{"spans":[`, `]}]}]}`
	beforeNested, afterNested    = `{"arrayValue":{"values":[`, `]}}`
	beforeAttribute, afterValues = beforeSpans + `{"attributes":[{"key":"k","value":`, `}]}` + afterSpans
)

// within puts protobuf content in the fields, outermost first.
func within(content string, fields ...protowire.Number) string {
	if len(fields) == 0 {
		return content
	}
	return string(protowire.AppendString(protowire.AppendTag(nil, fields[0], protowire.BytesType), within(content, fields[1:]...)))
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestADocumentPastALimitIsRefused(t *testing.T) {
	objects, zeros := strings.Repeat("{},", items)+"{}", strings.Repeat("0,", items)+"0"
	empty := func(field protowire.Number) string { return strings.Repeat(within("", field), items) }
	logTime, metricName := "\x09"+strings.Repeat("\x01", 8), within("a_b", 1)
	nested := ""
	for range 50 {
		nested = within(nested, 5, 1)
	}
	for name, c := range map[string]struct{ input, want string }{
		"nested values":       {beforeAttribute + strings.Repeat(beforeNested, 40) + strings.Repeat(afterNested, 40) + afterValues, tooDeep},
		"unclosed lists":      {`{"a":` + strings.Repeat("[", 100), tooDeep},
		"spans":               {beforeSpans + objects + afterSpans, tooMany},
		"log records":         {`{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + objects + afterSpans, tooMany},
		"a log record's text": {`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":",` + objects + `"}}` + afterSpans, tooMany},
		"metrics":             {`{"resourceMetrics":[` + objects + `]}`, tooMany},
		"a flat span's list":  {`{"name":"a","attributes":{"a":[[` + zeros + `]]}}`, tooMany},
		"a flat span's keys":  {`{"name":"a","attributes":{` + strings.Repeat(`"":0,`, items) + `"":0}}`, tooMany},
		"an artifact":         {`{"event_type":"infer.request","a":[` + zeros + `]}`, tooMany},
		"benchmark requests":  {`{"ttfts":[` + zeros + `]}`, tooMany},
		"benchmark gaps":      {`{"ttfts":[1],"itls":[[` + zeros + `]]}`, tooMany},
		"a log's line":        {`data: {"arrival_time":1,"choices":[` + objects + `]}`, tooMany},
		"protobuf nesting":    {frame([]byte(within(nested, 1, 2, 2, 9, 2))), tooDeep},
		"protobuf spans":      {within(empty(2), 1, 2), tooMany},
		"protobuf links":      {within(empty(13), 1, 2, 2), tooMany},
		"protobuf log body":   {within(logTime+within(empty(1), 5, 6), 1, 2, 2), tooMany},
		"protobuf points":     {within(metricName+within(empty(1), 9), 1, 2, 2), tooMany},
		"protobuf buckets":    {within(metricName+within(strings.Repeat("\x00", items), 10, 1, 8, 2), 1, 2, 2), tooMany},
		"a scrape's lines":    {strings.Repeat("a_b 1\n", 250_001), ":250001: one scrape may have at most 250000 lines"},
		"a sample's labels":   {"a_b 1\na_b{" + numbered(`l%d="",`, 257) + "} 1\n", ":2: one sample may have at most 256 labels"},
		"all a page's labels": {strings.Repeat("a_b{"+numbered(`l%d="",`, 20)+"} 1\n", items/20+1), tooMany},
	} {
		_, err := read(strings.NewReader(c.input))
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestADocumentWithinTheLimitsIsRead(t *testing.T) {
	expect(t, content{spans: 1}, `{"name":"a","attributes":{"a":`+strings.Repeat("[", 98)+strings.Repeat("]", 98)+"}}", "100 levels")
	expect(t, content{spans: 1}, `{"name":"a","attributes":{"a":"`+strings.Repeat("[,", items)+`"}}`, "brackets in a string")
	expect(t, content{points: 1}, "a_b{"+numbered(`l%d="",`, 256)+"} 1\n", "256 labels")
	row := "[" + strings.Repeat("0,", items/2) + "0]"
	expect(t, content{requests: 2}, `{"ttfts":[1,1],"output_lens":[1,1],"itls":[`+row+","+row+"]}", "a long benchmark")
}

func TestPythonsWordsAreReadAcrossBuffers(t *testing.T) {
	const count = 30_000
	input := `{"a":[` + strings.Repeat("NaN,-Infinity,", count) + `0],"ttfts":[NaN],"model_id":"NaN Infinity","itls":[[]],"output_lens":[1]}`
	var model string
	reader := capture.Reader{Stdin: strings.NewReader(input), Bench: func(_ string, run source.BenchRun) func(*source.Request) {
		model = run.Model
		return func(*source.Request) {}
	}}
	require.NoError(t, reader.Read(capture.Stdin))
	assert.Equal(t, "NaN Infinity", model)
}

func TestLettersThatMayStartNaNAreNotKept(t *testing.T) {
	allocated := func(letter string) int64 {
		input := `{"a":` + strings.Repeat(letter, 1<<20) + "}"
		return allocatedBy(func() {
			_, err := read(strings.NewReader(input))
			require.ErrorContains(t, err, "not valid JSON")
		})
	}
	assert.Less(t, allocated("N"), 2*allocated("X"))
}

// A reader that searched the line again after each byte would compare eight million million bytes.
func TestALongLineIsSearchedOnce(t *testing.T) {
	_, err := read(iotest.OneByteReader(strings.NewReader(strings.Repeat("x", 4<<20))))
	require.ErrorContains(t, err, "not a format")
	_, err = read(io.MultiReader(strings.NewReader("a log\n"), endless('x')))
	require.ErrorContains(t, err, "standard input:2: one line or document may be at most")
}

// The bytes a second should be alike for both lengths.
func BenchmarkLongLine(b *testing.B) {
	for _, size := range []int{4 << 20, 64 << 20} {
		line := bytes.Repeat([]byte("x"), size)
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				_, err := read(iotest.HalfReader(bytes.NewReader(line)))
				require.Error(b, err)
			}
		})
	}
}

func allocatedBy(run func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}
