package gglibreceiver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

const maxReplyBytes = 4 << 20

// admission is the part of gglib's status that is read. Its counts are 32 bits wide, so that they cannot be negative.
type admission struct {
	Slots []struct {
		Model       string `json:"model_name"`
		InFlight    uint32 `json:"inflight"`
		ResidentFor uint64 `json:"resident_for_secs"`
	} `json:"slots"`
	Queued []struct {
		Model        string `json:"model_name"`
		Waiting      uint32 `json:"waiting"`
		OldestWaitMS uint64 `json:"oldest_wait_ms"`
	} `json:"queued"`
	Admissions    int64 `json:"total_queued"`
	Swaps         int64 `json:"total_swaps"`
	SecondarySlot struct {
		State string `json:"state"`
	} `json:"secondary_slot"`
}

// fetch never quotes the reply in an error, since a reply may repeat the token.
func (p *poller) fetch(ctx context.Context) (*admission, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	if p.cfg.BearerToken != "" {
		request.Header.Set("Authorization", "Bearer "+string(p.cfg.BearerToken))
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, explain(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized:
		return nil, errors.New("401 Unauthorized: set bearer_token to gglib's API key")
	case http.StatusForbidden:
		return nil, fmt.Errorf("403 Forbidden: the host name is not allowed; start gglib with --allowed-host %s", p.url.Hostname())
	default:
		return nil, fmt.Errorf("%d %s: is endpoint the address of gglib's proxy?", response.StatusCode, http.StatusText(response.StatusCode))
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, explain(err)
	}
	if len(reply) > maxReplyBytes {
		return nil, fmt.Errorf("the reply is too large: over %d MiB", maxReplyBytes>>20)
	}
	var status struct {
		Admission *admission `json:"admission"`
	}
	if err := json.Unmarshal(reply, &status); err != nil {
		return nil, fmt.Errorf("the reply is malformed JSON: %w", err)
	}
	if a := status.Admission; a == nil || a.Admissions < 0 || a.Swaps < 0 {
		return nil, errors.New("the reply is malformed: it has no valid admission object")
	}
	return status.Admission, nil
}

func explain(err error) error {
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return fmt.Errorf("timeout: %w", err)
	}
	return err
}
