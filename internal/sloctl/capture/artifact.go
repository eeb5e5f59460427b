package capture

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// ArtifactEvent is one record of a Stormlog artifact. At most one of its parts is set.
// The artifact's spans go to Reader.Traces, after an event with none.
type ArtifactEvent struct {
	File    string
	Request *source.StormlogRequest
	Window  *PhaseWindow
	Policy  *policy.Policy
}

// PhaseWindow is when one phase of a case ran.
type PhaseWindow struct {
	CaseID      string       `json:"case_id"`
	Phase       string       `json:"phase"`
	ArrivalMode string       `json:"arrival_mode"`
	StartedAt   source.Nanos `json:"started_at_ns"`
	DrainedAt   source.Nanos `json:"drained_at_ns"`
	// Scheduled is how long arrivals were scheduled for, in an open loop.
	Scheduled source.Nanos `json:"scheduled_endpoint_offset_ns"`
}

func (f *file) readArtifactEvent(doc *document) error {
	var head struct {
		Type    string          `json:"event_type"`
		Version json.Number     `json:"schema_version"`
		Digest  string          `json:"digest"`
		Policy  json.RawMessage `json:"slo"`
	}
	if err := json.Unmarshal(doc.text, &head); err != nil {
		return fmt.Errorf("not valid: %w", err)
	}
	if version, _ := head.Version.Float64(); (head.Type == "infer.slo" || head.Type == "infer.vllm_span") && head.Version != "" && version != 1 {
		return fmt.Errorf("%s has schema_version %s, and only 1 is known", head.Type, head.Version)
	}
	event := ArtifactEvent{File: f.name}
	var err error
	switch head.Type {
	case "infer.request":
		err = decodeJSON(doc.text, &event.Request)
	case "infer.phase_window":
		err = decodeJSON(doc.text, &event.Window)
	case "infer.slo":
		if event.Policy, err = policy.Parse(head.Policy); err == nil && head.Digest != "" && head.Digest != event.Policy.Digest() {
			err = errors.New("its digest is not that of its policy")
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", head.Type, err)
	}
	if f.Artifact != nil {
		if err := f.Artifact(event); err != nil {
			return err
		}
	} else if event.Request != nil {
		deliver(f.PassedOver, "an artifact's own requests")
	}
	if head.Type == "infer.vllm_span" {
		return f.readFlatSpan(doc)
	}
	return nil
}
