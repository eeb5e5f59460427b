package source

import (
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	finishReasons = "gen_ai.response.finish_reasons"
	finishReason  = "gen_ai.response.finish_reason"
)

// finish is what finish reasons say. Of several, the greatest counts.
type finish uint8

const (
	finishUnknown finish = iota
	finishNormal
	finishPending
	finishFailed
)

// finishOf reads a reason, a list of reasons, or such a list as JSON in a string.
func finishOf(v pcommon.Value) finish {
	if v.Type() != pcommon.ValueTypeSlice {
		return finishOfText(v.Str())
	}
	result := finishUnknown
	for _, item := range v.Slice().All() {
		result = max(result, finishOfText(item.Str()))
	}
	return result
}

// finishOfText goes by whole words, which spares every span a JSON parser.
func finishOfText(text string) finish {
	result := finishUnknown
	for word := range strings.FieldsFuncSeq(text, endsWord) {
		switch strings.ToLower(word) {
		case "stop", "length", "tool_calls":
			result = max(result, finishNormal)
		case "not_finished":
			result = max(result, finishPending)
		case "abort", "aborted", "error", "timeout", "cancelled":
			return finishFailed
		}
	}
	return result
}

func endsWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) }

// readFinish reads a client's finish reason under each key. Providers have many words for a normal
// end, so any word proves one, except those of a failure and those that leave the end open.
func (c *clientFields) readFinish(span ptrace.Span, keys ...string) {
	for _, key := range keys {
		text := textAt(span, key)
		c.succeeded = c.succeeded && !isFailure(text)
		for word := range strings.FieldsFuncSeq(text, endsWord) {
			switch strings.ToLower(word) {
			case "unknown", "other", "null", "none", "undefined", "unspecified", "finish_reason_unspecified",
				"not_finished", "in_progress", "queued", "incomplete":
			case "canceled", "failed":
				c.succeeded = false
			default:
				c.finished = true
			}
		}
	}
}

// isFailure reports whether a finish reason, as a metric's label gives it, is a failure.
func isFailure(reason string) bool { return finishOfText(reason) == finishFailed }
