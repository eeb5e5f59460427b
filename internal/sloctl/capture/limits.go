package capture

import (
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// MaxDocumentBytes bounds one line, JSON document, protobuf message or scrape, once decompressed.
const MaxDocumentBytes = 128 << 20

// Two bytes of input can decode to hundreds, so size alone bounds neither memory nor the stack.
// These limits are checked before a document is decoded.
const (
	maxNesting = 100
	// maxItems is more than the spans and attributes of an engine that fit in MaxDocumentBytes of JSON.
	maxItems       = 2_000_000
	maxScrapeLines = 250_000
	// maxSampleLabels bounds time: each label of a sample is compared with the others.
	maxSampleLabels = 256
	// maxQuotedTagBytes bounds the text of a Jaeger tag that is decoded in its turn.
	maxQuotedTagBytes = 1024
)

var (
	errTooLarge      = fmt.Errorf("one line or document may be at most %d MiB: split it", MaxDocumentBytes>>20)
	errTooDeep       = fmt.Errorf("one document may nest at most %d levels deep", maxNesting)
	errTooManyItems  = fmt.Errorf("one line or document may hold at most %d items, such as spans, attributes and labels: split it", maxItems)
	errTooManyLines  = fmt.Errorf("one scrape may have at most %d lines: keep only the engine's metrics", maxScrapeLines)
	errTooManyLabels = fmt.Errorf("one sample may have at most %d labels", maxSampleLabels)
)

func isPastLimit(err error) bool {
	return errors.Is(err, errTooManyItems) || errors.Is(err, errTooDeep)
}

// hasTooManyItems goes by commas, as a log's text may have JSON anywhere in it.
func hasTooManyItems(text string) bool { return strings.Count(text, ",") > maxItems }

// withTextLimit also limits the text inside log records, which is decoded in its turn.
func withTextLimit(unmarshal func([]byte) (plog.Logs, error)) func([]byte) (plog.Logs, error) {
	return func(data []byte) (plog.Logs, error) {
		logs, err := unmarshal(data)
		if err != nil {
			return logs, err
		}
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if textIsPastLimit(record.Body()) || anyTextIsPastLimit(record.Attributes()) {
						return logs, errTooManyItems
					}
				}
			}
		}
		return logs, nil
	}
}

func textIsPastLimit(value pcommon.Value) bool {
	switch value.Type() {
	case pcommon.ValueTypeMap:
		return anyTextIsPastLimit(value.Map())
	case pcommon.ValueTypeBytes:
		return value.Bytes().Len() > maxItems && hasTooManyItems(string(value.Bytes().AsRaw()))
	default:
		return hasTooManyItems(value.Str())
	}
}

func anyTextIsPastLimit(fields pcommon.Map) bool {
	for _, value := range fields.All() {
		if textIsPastLimit(value) {
			return true
		}
	}
	return false
}

// withRoom doubles a buffer that is too full for more bytes. Append grows a large one by
// a quarter, and so leaves four times its size behind as garbage.
func withRoom(buffer []byte, more int) []byte {
	if cap(buffer)-len(buffer) >= more {
		return buffer
	}
	size := 2 * (len(buffer) + more)
	if size > MaxDocumentBytes/2 {
		size = max(len(buffer)+more, MaxDocumentBytes+2*sniffBytes) // Enough to find a document too large.
	}
	return append(make([]byte, 0, size), buffer...)
}
