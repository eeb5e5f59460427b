package unclaimed

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

var (
	outputTokens = guess{"output_tokens", []string{"outputtokens", "completiontokens", "generatedtokens", "tokencountcompletion", "tokensout"}}
	spanGuesses  = []guess{
		firstToken, perToken, outputTokens,
		{"input_tokens", []string{"inputtokens", "prompttokens", "tokencountprompt", "tokensin"}},
		{"request_id", []string{"requestid", "responseid"}},
		{"model", []string{"model"}},
	}
	// otherOperations are known, and are not one call that generates text.
	otherOperations = []string{"embeddings", "invoke_agent", "create_agent", "agent_step", "invoke_workflow", "execute_tool", "retrieval", "rerank"}
)

// Sampler picks the spans that are worth a look: the first few of each name, and now and then another. It is for one goroutine.
type Sampler struct {
	looks map[uint64]int
	spans int
}

// Picks reports whether to look at the span.
func (s *Sampler) Picks(span ptrace.Span) bool {
	const maxNames, firstFew, nowAndThen = 512, 16, 256
	s.spans++
	if s.looks == nil {
		s.looks = map[uint64]int{}
	}
	name := xxhash.Sum64String(span.Name())
	if looks, known := s.looks[name]; looks < firstFew && (known || len(s.looks) < maxNames) {
		s.looks[name]++
		return true
	}
	return s.spans%nowAndThen == 0
}

// Span warns of a span that no source knew, if it has a first token or a count of output tokens, or names a model in the conventions' way.
func (n *Notices) Span(resource pcommon.Resource, scope pcommon.InstrumentationScope, span ptrace.Span) {
	attributes := span.Attributes()
	if operation, found := attributes.Get("gen_ai.operation.name"); found && slices.Contains(otherOperations, operation.Str()) {
		return
	}
	fields := guessFields(span)
	_, namesModel := attributes.Get(selector.Model)
	isCall := span.Kind() == ptrace.SpanKindClient || span.Kind() == ptrace.SpanKindServer
	if fields[firstToken.key] == "" && fields[outputTokens.key] == "" && (!namesModel || !isCall) {
		return
	}
	var service string
	if name, found := resource.Attributes().Get("service.name"); found {
		service = selector.Clean(name.AsString())
	}
	if !n.firstTime("spans " + service + " " + scope.Name()) {
		return
	}
	var parts []string
	for _, g := range spanGuesses {
		if fields[g.key] != "" {
			parts = append(parts, g.key+": "+fields[g.key])
		}
	}
	name := selector.Clean(span.Name())
	n.logger.Warn(fmt.Sprintf("The spans %q of the service %q (scope %q) look like LLM requests, but no source takes them, so they are not counted. "+
		"To count them, check and add this, with boundary: server if they are an engine's: sources: [{name: mine, boundary: client, conditions: [%s], span: {%s}}]",
		name, service, selector.Clean(scope.Name()), scalar("span.name == "+strconv.Quote(name)), strings.Join(parts, ", ")))
}

// guessFields returns the values for the span section of a sources entry.
func guessFields(span ptrace.Span) map[string]string {
	fields := map[string]string{}
	for key := range span.Attributes().All() {
		squeezed := squeeze(selector.Clean(key))
		switch i := slices.IndexFunc(spanGuesses, func(g guess) bool { return g.fits(squeezed) }); {
		case i < 0 || fields[spanGuesses[i].key] != "" || strings.Contains(squeezed, "max"):
		case spanGuesses[i].key == firstToken.key || spanGuesses[i].key == perToken.key:
			fields[spanGuesses[i].key] = fmt.Sprintf("{attribute: %s, unit: %s}", scalar(key), unitOf(key))
		default:
			fields[spanGuesses[i].key] = scalar(key)
		}
	}
	for _, event := range span.Events().All() {
		if fields[firstToken.key] == "" && firstToken.fits(squeeze(selector.Clean(event.Name()))) {
			fields[firstToken.key] = fmt.Sprintf("{event: %s}", scalar(event.Name()))
		}
	}
	return fields
}
