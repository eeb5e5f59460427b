package collectortest

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// Status is what a status page's JSON says of the whole and of each policy.
type Status struct {
	State    string
	Policies []struct{ Name, State, Reason string }
}

// AwaitState waits until the status page at an address has a state, and checks that it is served as HTML too.
func AwaitState(tb testing.TB, address, state string) (status Status) {
	tb.Helper()
	var body []byte
	var err error
	reached := loopback.Eventually(func() bool {
		status = Status{}
		body, err = get("http://" + address + "/api/v1/status")
		return err == nil && json.Unmarshal(body, &status) == nil && status.State == state
	})
	require.True(tb, reached, "the state is not %s: %v: %s", state, err, body)
	page, err := get("http://" + address + "/")
	require.NoError(tb, err)
	require.Contains(tb, string(page), "<html")
	return status
}

func get(url string) ([]byte, error) {
	response, err := (&http.Client{Timeout: loopback.Patience}).Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
