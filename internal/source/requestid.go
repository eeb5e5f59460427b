package source

import (
	"regexp"
	"strings"
)

// vLLM builds a request's id around the client's X-Request-Id, or around a random one that the response repeats.
var (
	idPrefix = regexp.MustCompile(`^(?:\d+_)?(chatcmpl|cmpl|embd|classify|pooling|score|generate-tokens)-`)
	// Sequences of one request differ by these, in this order from the end.
	sequenceSuffix = regexp.MustCompile(`(?:_parallel_sample_\d+|-beam-\d+)$`)
	promptSuffix   = regexp.MustCompile(`(.)-\d+$`)
	inputSuffix    = regexp.MustCompile(`(.)_\d+$`)
)

// responseBase returns the part of a response's id that the client and the engine share.
func responseBase(id string) string { return id[len(idPrefix.FindString(id)):] }

// serverBase returns the same from an engine's request id, and what else a client may know the request by.
func serverBase(id string) (base, otherwise string) {
	prefix := idPrefix.FindStringSubmatch(id)
	if prefix == nil {
		return id, ""
	}
	base = sequenceSuffix.ReplaceAllString(strings.TrimPrefix(id, prefix[0]), "")
	switch {
	case prefix[1] == "generate-tokens":
		return base, id
	case prefix[1] != "chatcmpl":
		return promptSuffix.ReplaceAllString(base, "$1"), id
	case inputSuffix.MatchString(base): // The number may as well be the client's own.
		return base, inputSuffix.ReplaceAllString(base, "$1")
	default:
		return base, id
	}
}
